package dev.holdfast.lock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.Threads;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.InvalidDataAccessApiUsageException;
import org.springframework.data.redis.connection.Message;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisPipelineException;
import org.springframework.data.redis.connection.Subscription;
import org.springframework.data.redis.connection.SubscriptionListener;

/**
 * One primary through Spring Data's blocking connections, such as Jedis's. These are not thread-safe, so one is closed only
 * when no call is under way on it. The exception is a socket of the lock's own that stays silent: only closing it ends the
 * call. A borrowed one is left to its driver's timeout, since it goes back to the application's pool.
 */
final class SpringConnector implements Connector {
    private final RedisConnectionFactory factory;
    private final boolean ownSockets;
    private final Threads threads;
    private final Set<Link> open = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    SpringConnector(RedisConnectionFactory factory, boolean ownSockets, Threads threads) {
        this.factory = factory;
        this.ownSockets = ownSockets;
        this.threads = threads;
    }

    @Override
    public Wire open(String primary, Runnable onBreak) {
        return connect();
    }

    @Override
    public Runnable subscribe(String channel, Consumer<String> onMessage, Runnable onBreak) {
        Link link = connect();
        Listener listener = new Listener(onMessage);
        try {
            threads.run(() -> link.listen(listener, channel, onBreak));
            if (!ownSockets) {
                link.ended.thenAcceptBoth(listener.subscribed, (ended, subscribed) -> threads.run(link::unsubscribe));
            }
            listener.subscribed.get(CONNECT_LIMIT.toSeconds(), TimeUnit.SECONDS);
            return link::close;
        } catch (ExecutionException e) {
            link.close();
            throw e.getCause() instanceof InvalidDataAccessApiUsageException
                    ? errorReply(e)
                    : new IllegalStateException(e.getCause());
        } catch (InterruptedException | TimeoutException e) {
            link.close();
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw new IllegalStateException("Redis did not confirm the subscription", e);
        }
    }

    @Override
    public void close() {
        closed = true;
        open.forEach(Link::close);
    }

    private Link connect() {
        Link link = new Link(factory.getConnection());
        open.add(link);
        if (closed) {
            link.release();
            throw new IllegalStateException("the store is closed");
        }
        return link;
    }

    private final class Link implements Wire {
        final CompletableFuture<Boolean> ended = new CompletableFuture<>();

        private final RedisConnection connection;
        private final ReentrantLock inUse = new ReentrantLock();
        /** One thread sends at a time. */
        private volatile CompletableFuture<?> last = CompletableFuture.completedFuture(null);

        private volatile boolean listens;

        Link(RedisConnection connection) {
            this.connection = connection;
        }

        @Override
        public CompletableFuture<List<Object>> send(List<List<String>> commands) {
            CompletableFuture<List<Object>> replies = last.thenApplyAsync(unused -> call(commands), threads::run);
            last = replies;
            return replies;
        }

        @Override
        public void close() {
            if (ended.complete(true)) {
                threads.run(this::release);
            }
        }

        private List<Object> call(List<List<String>> commands) {
            inUse.lock();
            try {
                checkOpen();
                return pipeline(connection, commands);
            } finally {
                inUse.unlock();
            }
        }

        /** Jedis blocks here until the subscription ends, and other drivers do not. */
        void listen(Listener listener, String channel, Runnable onBreak) {
            inUse.lock();
            try {
                checkOpen();
                listens = true;
                connection.subscribe(listener, channel.getBytes(UTF_8));
            } catch (Throwable e) {
                if (!listener.subscribed.completeExceptionally(e) && !ended.isDone()) {
                    onBreak.run();
                }
            } finally {
                inUse.unlock();
            }
        }

        void unsubscribe() {
            Subscription subscription = connection.getSubscription();
            if (subscription != null) {
                subscription.close();
            }
        }

        /** Jedis would connect again by itself, without its password and database. */
        private void checkOpen() {
            if (ended.isDone()) {
                throw new IllegalStateException("the connection was closed");
            }
        }

        private void release() {
            boolean idle = awaitIdle();
            try {
                connection.close();
            } finally {
                open.remove(this);
                if (idle) {
                    inUse.unlock();
                }
            }
        }

        private boolean awaitIdle() {
            if (!ownSockets) {
                inUse.lock();
                return true;
            }
            try {
                return inUse.tryLock(listens ? 0 : 1, TimeUnit.SECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return false;
            }
        }
    }

    /** Only a pipeline is sure to stay on one connection, as a script and its WAIT must. */
    private static List<Object> pipeline(RedisConnection connection, List<List<String>> commands) {
        connection.openPipeline();
        for (List<String> command : commands) {
            byte[][] arguments =
                    command.stream().skip(1).map(text -> text.getBytes(UTF_8)).toArray(byte[][]::new);
            connection.execute(command.get(0), arguments);
        }
        List<?> replies;
        try {
            replies = connection.closePipeline();
        } catch (RedisPipelineException e) {
            if (e.getPipelineResult().size() != commands.size()) {
                throw e;
            }
            replies = e.getPipelineResult();
        }
        return replies.stream()
                .map(SpringConnector::decode)
                .map(reply -> reply instanceof List || reply instanceof ErrorReply ? reply : List.of(reply))
                .toList();
    }

    private static Object decode(@Nullable Object reply) {
        if (reply instanceof byte[] text) {
            return new String(text, UTF_8);
        }
        if (reply instanceof List<?> list) {
            return list.stream().map(SpringConnector::decode).toList();
        }
        return reply instanceof Throwable error ? errorReply(error) : reply == null ? "" : reply;
    }

    private static ErrorReply errorReply(Throwable error) {
        return new ErrorReply(
                String.valueOf(NestedExceptionUtils.getMostSpecificCause(error).getMessage()));
    }

    private static final class Listener implements MessageListener, SubscriptionListener {
        final CompletableFuture<Boolean> subscribed = new CompletableFuture<>();
        private final Consumer<String> onMessage;

        Listener(Consumer<String> onMessage) {
            this.onMessage = onMessage;
        }

        @Override
        public void onChannelSubscribed(byte[] channel, long count) {
            subscribed.complete(true);
        }

        @Override
        public void onMessage(Message message, byte @Nullable [] pattern) {
            onMessage.accept(new String(message.getBody(), UTF_8));
        }
    }
}
