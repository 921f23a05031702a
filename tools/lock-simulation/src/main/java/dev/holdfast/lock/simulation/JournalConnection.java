package dev.holdfast.lock.simulation;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.journal.JournalStore;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** The library's own journal backend in place of a {@link Connection}. This only tells the referee what passes the seam. */
final class JournalConnection implements LockStore {
    private final World world;
    private final Client client;
    private final StoreSettings settings;
    private final LockStore store;
    private final Map<String, Ticket> tickets = new HashMap<>();

    JournalConnection(World world, Client client, StoreSettings settings) {
        this.world = world;
        this.client = client;
        this.settings = settings;
        JournalCalls calls = new JournalCalls(world);
        JournalRunner runner =
                new JournalRunner(world, client, calls, settings.patience().toNanos());
        this.store = new JournalStore(calls, runner, settings);
    }

    @Override
    public String name() {
        return store.name();
    }

    @Override
    public CompletableFuture<Standing> join(Claim claim) {
        Ticket ticket = joining(claim);
        return observe(ticket, store.join(claim));
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
        claims.forEach(claim -> world.referee.renewing(ticket(claim)));
        List<CompletableFuture<Standing>> answers = store.renew(claims);
        for (int i = 0; i < claims.size(); i++) {
            observe(ticket(claims.get(i)), answers.get(i));
        }
        return answers;
    }

    @Override
    public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
        Ticket ticket = leaving(claim);
        return store.leave(claim, used).thenApply(found -> settle(ticket, found));
    }

    @Override
    public Rejoin rejoin(Claim leaving, Claim joining) {
        Ticket old = leaving(leaving);
        Ticket next = joining(joining);
        Rejoin answers = store.rejoin(leaving, joining);
        return new Rejoin(answers.left().thenApply(found -> settle(old, found)), observe(next, answers.joined()));
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        return store.inspect(key);
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        return store.keys(prefix, limit);
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        return store.forceRelease(key, token);
    }

    @Override
    public void close() {
        tickets.values().forEach(ticket -> ticket.cutOff = true);
        store.close();
    }

    private Ticket joining(Claim claim) {
        Ticket ticket = new Ticket(client, claim, settings, world.now());
        tickets.put(claim.id(), ticket);
        client.tickets.add(ticket);
        world.server.rows.register(ticket);
        world.referee.joining(ticket);
        return ticket;
    }

    private Ticket leaving(Claim claim) {
        Ticket ticket = ticket(claim);
        ticket.knownOver = true;
        ticket.leaving(world.now());
        return ticket;
    }

    private Ticket ticket(Claim claim) {
        return Objects.requireNonNull(tickets.get(claim.id()));
    }

    /** A leave that meets its join unsent never reaches the store, and must leave nothing there. */
    private boolean settle(Ticket ticket, boolean found) {
        world.check(ticket.settled || !ticket.stored, "no orphans", () -> ticket + " left, and the store has it");
        ticket.settled = true;
        return found;
    }

    private CompletableFuture<Standing> observe(Ticket ticket, CompletableFuture<Standing> answer) {
        answer.whenComplete((standing, failure) -> {
            boolean refused = failure != null && failure.getCause() instanceof RefusedException;
            world.check(!refused || !ticket.stored, "the seam", () -> ticket + " was refused, and the store has it");
            world.check(
                    !(standing instanceof Standing.Granted) || ticket.grantedDurably,
                    "durable grants",
                    () -> ticket + " was granted by a write that a crash could take back");
            ticket.knownOver |= standing instanceof Standing.Gone;
            ticket.settled |= refused || standing instanceof Standing.Busy;
        });
        return answer;
    }
}
