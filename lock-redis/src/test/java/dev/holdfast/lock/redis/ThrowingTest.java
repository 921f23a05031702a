package dev.holdfast.lock.redis;

import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.get;
import static dev.holdfast.lock.redis.Bench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.event.command.CommandStartedEvent;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.lettuce.core.resource.Transports;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.lang.reflect.Field;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

/** The store recovers by itself, with no engine above it to open another. */
@Execution(ExecutionMode.CONCURRENT)
class ThrowingTest {
    @RegisterExtension
    final Bench bench = new Bench();

    private final RedisServer redis = bench.own(RedisServer.start());
    private final Error error = new OutOfMemoryError("as a test");
    private final AtomicBoolean throwing = new AtomicBoolean();
    private final AtomicInteger thrown = new AtomicInteger();

    private void mayThrow() {
        if (throwing.get()) {
            thrown.incrementAndGet();
            throw error;
        }
    }

    private void assertFailsWithTheCauseAndRecovers(LockStore store) {
        until(() -> Throwables.getStackTrace(catchThrowable(() -> get(store.join(new Asked("c.1", "during")))))
                .contains("as a test"));
        throwing.set(false);
        until(() -> catchThrowable(() -> get(store.inspect("k"))) == null);
        assertThat(get(store.join(new Asked("c.2", "after")))).isInstanceOf(Standing.Granted.class);
    }

    @Test
    void errorWhileSendingFailsThatRequestAlone() {
        RedisClient client = bench.client(redis.uri());
        client.addListener(new CommandListener() {
            @Override
            public void commandStarted(CommandStartedEvent event) {
                mayThrow();
            }
        });
        LockStore store = bench.store(RedisBackend.of(client));
        throwing.set(true);
        assertFailsWithTheCauseAndRecovers(store);
    }

    @Test
    void errorsWhileConnectingUseUpNeitherTheAttemptsNorTheSubscription() {
        RedisClient client = bench.own(new RedisClient(Clients.routed(port -> port), RedisURI.create(redis.uri())) {
            @Override
            public ClientOptions getOptions() {
                mayThrow();
                return super.getOptions();
            }
        });
        LockStore store = bench.store(RedisBackend.of(client));
        throwing.set(true);
        redis.restart();
        until(() -> {
            store.inspect("k");
            return thrown.get() > 30;
        });
        assertFailsWithTheCauseAndRecovers(store);
        until(() -> redis.info("pubsub_channels").equals("1"));
    }

    @Test
    void errorWhileDecodingGivesNoRequestAnothersReply() {
        NettyCustomizer losesAReply = new NettyCustomizer() {
            @Override
            public void afterChannelInitialized(Channel channel) {
                channel.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
                    @Override
                    public void channelRead(ChannelHandlerContext context, Object bytes) {
                        if (throwing.getAndSet(false)) {
                            context.fireExceptionCaught(error);
                        }
                        context.fireChannelRead(bytes);
                    }
                });
            }
        };
        FaultRelay relay = bench.own(new FaultRelay());
        LockStore store = bench.store(RedisBackend.of(bench.own(RedisClient.create(
                Clients.routed(relay::route)
                        .mutate()
                        .nettyCustomizer(losesAReply)
                        .build(),
                redis.uri()))));
        bench.lock(redis).acquire("taken", WAIT);

        relay.holdReplies();
        CompletableFuture<Standing> free = store.join(new Asked("c.1", "free"));
        CompletableFuture<Standing> taken = store.join(new Asked("c.2", "taken"));
        until(() -> !redis.call(commands -> commands.keys("*:line::taken")).isEmpty());
        throwing.set(true);
        relay.heal();
        assertThatThrownBy(() -> get(free)).hasRootCause(error);
        assertThatThrownBy(() -> get(taken)).hasRootCause(error);
        assertThat(get(store.join(new Asked("c.2", "taken")))).isInstanceOf(Standing.Waiting.class);
    }

    @Test
    void givenClientServesWhileOneOfItsThreadsLives() {
        ClientResources resources =
                ClientResources.builder().ioThreadPoolSize(4).build();
        bench.own(() -> resources.shutdown(0, 1, TimeUnit.SECONDS));
        DistributedLock lock = bench.lock(RedisBackend.of(bench.own(RedisClient.create(resources, redis.uri()))));
        assertThat(lock.acquire("before", WAIT).release()).isTrue();

        Iterator<EventExecutor> loops = resources
                .eventLoopGroupProvider()
                .allocate(Transports.eventLoopGroupClass())
                .iterator();
        for (int ended = 0; ended < 3; ended++) {
            loops.next().shutdownGracefully(0, 0, TimeUnit.SECONDS).syncUninterruptibly();
        }
        assertThat(lock.acquire("after", WAIT).release()).isTrue();
    }

    /** An Error inside a lookup leaves it unfinished, and Netty has every later lookup of that name wait for it. */
    @Test
    void lookupThatNeverEndsInAnotherClientHoldsUpNoConnection() throws ReflectiveOperationException {
        String host = "LocalHost"; // no other test spells it so
        Field lookups = DnsAddressResolverGroup.class.getDeclaredField("resolvesInProgress");
        lookups.setAccessible(true);
        Object shared = lookups.get(DefaultClientResources.DEFAULT_ADDRESS_RESOLVER_GROUP);
        Map.class
                .getMethod("put", Object.class, Object.class)
                .invoke(shared, host, GlobalEventExecutor.INSTANCE.newPromise());

        LockStore store = bench.store(RedisBackend.of("redis://" + host + ":" + redis.port()));
        assertThat(get(store.join(new Asked("c.1", "k")))).isInstanceOf(Standing.Granted.class);
    }

    @Test
    void forbiddenKeyOfAnotherLibraryFailsNoOtherKeyOfItsBatch() {
        Bench.acl(redis, "locks", "on", "nopass", "~holdfast:*", "~order:*", "&*", "+@all");
        LockStore store = bench.store(RedisBackend.builder(bench.client("redis://locks:any@127.0.0.1:" + redis.port()))
                .sharedWithPlainKeys("")
                .build());
        List<Claim> claims = IntStream.range(0, 40)
                .<Claim>mapToObj(i -> new Asked("c." + i, (i % 10 == 9 ? "secret:" : "order:") + i))
                .toList();
        claims.forEach(claim -> get(store.join(claim).handle((standing, failure) -> true)));

        List<CompletableFuture<Standing>> renewals = store.renew(claims);
        for (int i = 0; i < claims.size(); i++) {
            CompletableFuture<Standing> renewal = renewals.get(i);
            if (i % 10 == 9) {
                assertThatThrownBy(() -> get(renewal)).hasMessageContaining("NOPERM");
            } else {
                assertThat(get(renewal)).isInstanceOf(Standing.Granted.class);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void noThreadInheritsFromTheCallerOrOutlivesTheStore(boolean jedis) throws InterruptedException {
        RedisBackend backend = jedis
                ? SpringDataRedisBackend.of(bench.started(
                        new JedisConnectionFactory(new RedisStandaloneConfiguration("127.0.0.1", redis.port()))))
                : RedisBackend.of(redis.uri());
        ClassLoader application = new ClassLoader(getClass().getClassLoader()) {};
        AtomicInteger inherited = new AtomicInteger();
        InheritableThreadLocal<String> tenant = new InheritableThreadLocal<>() {
            @Override
            protected String childValue(String parent) {
                inherited.incrementAndGet();
                return parent;
            }
        };
        ThreadGroup group = new ThreadGroup("caller");
        CompletableFuture<LockStore> opened = new CompletableFuture<>();
        Thread caller = new Thread(group, () -> {
            tenant.set("a");
            opened.complete(bench.store(backend));
        });
        caller.setContextClassLoader(application);
        caller.start();
        caller.join();

        assertThat(get(get(opened).join(new Asked("c.1", "k")))).isInstanceOf(Standing.Granted.class);
        assertThat(inherited).hasValue(0);
        List<Thread> threads = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getThreadGroup() == group)
                .toList();
        assertThat(threads).isNotEmpty().noneMatch(thread -> thread.getContextClassLoader() == application);
        get(opened).close();
        until(() -> threads.stream()
                .noneMatch(thread -> thread.isAlive() && thread.getName().startsWith("holdfast")));
    }
}
