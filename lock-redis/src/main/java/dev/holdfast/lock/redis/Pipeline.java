package dev.holdfast.lock.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An ordered stream of requests to one primary, over a connection that is made on demand and replaced when it breaks or
 * stays silent. A request goes out at once if few flights are unanswered. Otherwise it waits, and shares the next flight
 * with those that came meanwhile.
 *
 * <p>The monitor guards all state. Planning, sending, connecting and completing happen outside it. One thread sends at a
 * time, which keeps the order. Whoever removes a flight from its link, or the link from the pipeline, completes the flight.
 *
 * <p>Any step may throw. All that it can leave half done belongs to a link with an unanswered flight, which {@link #watch}
 * gives up. The queues are linked lists, since an ArrayDeque that fails to grow loses all that it holds.
 */
@SuppressWarnings("JdkObsolete")
final class Pipeline {
    /** Keeps one script call to a few milliseconds. */
    private static final int MAX_BATCH = 250;

    private static final int MAX_QUEUED = 1_000_000;

    private final Owner owner;
    private final Attempts connecting;
    private final int maxFlights;
    private final long patience;

    @GuardedBy("this")
    private Queue<Request> queue = new LinkedList<>();

    @GuardedBy("this")
    private Queue<Command> commands = new LinkedList<>();

    @GuardedBy("this")
    private @Nullable Link link;
    /** A newer connection, which takes over once the link's flights are answered. */
    @GuardedBy("this")
    private @Nullable Link spare;

    @GuardedBy("this")
    private boolean closed;

    @GuardedBy("this")
    private int silences;
    /** When the server last showed life, or the present wait for it began. */
    @GuardedBy("this")
    private long quietSince;

    @GuardedBy("this")
    private long lookedUpAt;

    /** Commands that are sent together, and what becomes of their replies. If that throws, the requests fail. */
    record Plan(List<List<String>> commands, Consumer<List<Object>> onReplies) {}

    /** What a pipeline needs of its primary. */
    interface Owner {
        Session open(Runnable onBreak);

        void connectionFailed();
    }

    /** A command that is no script. */
    private record Command(List<String> words, CompletableFuture<List<?>> reply) {
        Plan plan() {
            return new Plan(List.of(words), replies -> reply.complete(ErrorReply.orThrow(replies.get(0))));
        }
    }

    /** Carries a command, or else requests. A link's first may have neither, and then only looks at the server. */
    private static final class Flight {
        final List<Request> requests;

        @Nullable
        Command command;

        Flight(int capacity) {
            requests = new ArrayList<>(capacity);
        }

        void fail(Throwable failure) {
            Request.fail(requests, failure);
            if (command != null) {
                command.reply.completeExceptionally(failure);
            }
        }
    }

    /** One connection, and the flights on it. */
    private static final class Link {
        final Session session;
        final Queue<Flight> flights = new LinkedList<>();
        boolean used;
        boolean commandsTurn;
        boolean sending;
        boolean retiring;

        Link(Session session) {
            this.session = session;
        }
    }

    Pipeline(Owner owner, Router router, int maxFlights) {
        this.owner = owner;
        this.connecting = new Attempts(router, this::connect);
        this.maxFlights = maxFlights;
        this.patience = router.patience;
    }

    void submit(List<Request> requests) {
        boolean accepted;
        synchronized (this) {
            accepted = !closed && queue.size() < MAX_QUEUED;
            if (accepted) {
                expectWork();
                requests.forEach(queue::add);
            }
        }
        if (!accepted) {
            Request.fail(
                    requests,
                    new RejectedExecutionException("the connection is closed, or has too many unsent requests"));
        }
        pump();
    }

    /** Sends a command that is no script. */
    CompletableFuture<List<?>> command(String... words) {
        Command command = new Command(List.of(words), new CompletableFuture<>());
        synchronized (this) {
            if (closed || commands.size() >= MAX_BATCH) {
                return CompletableFuture.failedFuture(
                        new RejectedExecutionException("the connection is closed or behind"));
            }
            expectWork();
            commands.add(command);
        }
        pump();
        return command.reply;
    }

    /** Has the connection closed once its flights are answered. The next request makes a new one. */
    synchronized void retire() {
        if (link != null) {
            link.retiring = true;
        }
    }

    /** Is {@link #retire} for a connection whose address was looked up before {@code time}. */
    synchronized void retireIfOlderThan(long time) {
        if (link != null && link.session.lookedUpAt - time < 0) {
            link.retiring = true;
        }
    }

    /** Looks the address up again, unless that was tried since {@code time}. The connection serves until a new one can. */
    void lookUpIfNotSince(long time) {
        synchronized (this) {
            if (link == null || lookedUpAt - time >= 0) {
                return;
            }
        }
        connecting.begin();
    }

    /** Gives up on a server that has been silent for too long. Patience grows, so that a slow one gets through. */
    void watch(long now) {
        Link current;
        synchronized (this) {
            current = link;
            boolean waits = current == null ? hasWork() : !current.flights.isEmpty();
            if (!waits || now - quietSince <= patience << Math.min(silences, 2)) {
                return;
            }
            silences++;
        }
        abandon(current, new TimeoutException("Redis stayed silent, so its connection was given up"));
    }

    /** Does whatever is due: connecting, sending, or closing a retired connection. */
    void pump() {
        for (Runnable step = nextStep(); step != null; step = nextStep()) {
            step.run();
        }
        boolean needsLink;
        synchronized (this) {
            needsLink = link == null && hasWork();
        }
        if (needsLink) {
            connecting.begin();
        }
    }

    void close() {
        Link current;
        do {
            synchronized (this) {
                closed = true;
                current = link;
            }
            abandon(current, new IOException("the connection was closed"));
        } while (current != null);
    }

    @GuardedBy("this")
    private boolean hasWork() {
        return !queue.isEmpty() || !commands.isEmpty();
    }

    @GuardedBy("this")
    private void expectWork() {
        if (link == null && !hasWork()) {
            quietSince = System.nanoTime();
        }
    }

    @GuardedBy("this")
    private void dropLink() {
        link = spare;
        spare = null;
        quietSince = System.nanoTime();
    }

    private synchronized @Nullable Runnable nextStep() {
        Link current = link;
        if (closed || current == null || current.sending) {
            return null;
        }
        if (current.retiring) {
            if (!current.flights.isEmpty()) {
                return null;
            }
            Runnable closing = current.session.wire::close;
            dropLink();
            return closing;
        }
        if (current.flights.size() >= maxFlights || (current.used && !hasWork())) {
            return null;
        }
        if (current.flights.isEmpty()) {
            quietSince = System.nanoTime();
        }
        Flight flight = new Flight(Math.min(queue.size(), MAX_BATCH));
        Runnable sending = () -> send(current, flight);
        current.flights.add(flight);
        current.sending = true;
        if (current.used && (current.commandsTurn || queue.isEmpty())) {
            flight.command = commands.poll();
        }
        while (flight.command == null && flight.requests.size() < MAX_BATCH && !queue.isEmpty()) {
            flight.requests.add(queue.remove());
        }
        current.commandsTurn = flight.command == null;
        current.used = true;
        return sending;
    }

    private void send(Link current, Flight flight) {
        try {
            Plan plan = flight.command == null ? current.session.plan(flight.requests) : flight.command.plan();
            CompletableFuture<List<Object>> sent = current.session.wire.send(plan.commands);
            synchronized (this) {
                current.sending = false;
            }
            sent.whenComplete((replies, failure) -> {
                if (failure == null) {
                    land(current, flight, plan, replies);
                } else {
                    abandon(current, failure);
                }
            });
        } catch (Throwable e) {
            abandon(current, e);
        }
    }

    private void land(Link current, Flight flight, Plan plan, List<Object> replies) {
        synchronized (this) {
            if (link != current || !current.flights.remove(flight)) {
                return;
            }
            long now = System.nanoTime();
            silences = now - quietSince < patience ? 0 : silences;
            quietSince = now;
        }
        try {
            pump(); // first, so that the server works while callers are woken
            plan.onReplies.accept(replies);
        } catch (Throwable e) {
            flight.fail(e);
        }
    }

    private void connect() {
        synchronized (this) {
            lookedUpAt = System.nanoTime();
        }
        try {
            CompletableFuture<Boolean> broken = new CompletableFuture<>();
            Link opened = new Link(owner.open(() -> broken.complete(true)));
            Link unwanted = adopt(opened);
            broken.thenRun(() -> broke(opened));
            if (unwanted != null) {
                unwanted.session.wire.close();
            }
        } catch (Throwable e) {
            abandon(null, e);
        }
        pump();
    }

    /** Prefers the connection that was looked up last, and returns the one that is left over. */
    private synchronized @Nullable Link adopt(Link opened) {
        Link newest = spare != null ? spare : link;
        if (closed || (newest != null && opened.session.lookedUpAt - newest.session.lookedUpAt < 0)) {
            return opened;
        }
        Link unwanted = spare;
        if (link == null) {
            link = opened;
        } else {
            link.retiring = true;
            spare = opened;
        }
        return unwanted;
    }

    private void broke(Link broken) {
        synchronized (this) {
            broken.retiring = true; // in case it is the spare
        }
        abandon(broken, new IOException("the connection to Redis broke"));
    }

    /**
     * Closes the connection and fails everything, sent or not: callers know best what is still worth trying. It does nothing
     * if the pipeline has moved on from {@code failed}, which is null for the lack of a connection.
     */
    private void abandon(@Nullable Link failed, Throwable failure) {
        Queue<Request> noRequests = new LinkedList<>();
        Queue<Command> noCommands = new LinkedList<>();
        Queue<Request> unsentRequests;
        Queue<Command> unsentCommands;
        synchronized (this) {
            if (link != failed) {
                return;
            }
            dropLink();
            unsentRequests = queue;
            unsentCommands = commands;
            queue = noRequests;
            commands = noCommands;
        }
        try {
            if (failed != null) {
                failed.session.wire.close();
            }
            owner.connectionFailed();
        } finally {
            if (failed != null) {
                failed.flights.forEach(flight -> flight.fail(failure));
            }
            Request.fail(unsentRequests, failure);
            unsentCommands.forEach(command -> command.reply.completeExceptionally(failure));
        }
    }
}
