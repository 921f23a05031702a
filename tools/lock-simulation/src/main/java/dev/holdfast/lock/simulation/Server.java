package dev.holdfast.lock.simulation;

import static dev.holdfast.lock.simulation.Scheduler.MICROSECOND;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.memory.MemoryBackend;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The store: the library's own {@link Line} for each key, and a record of every grant for the referee. It keeps no
 * tombstones and forgets a line as soon as it may, so the engine meets the worst that the seam allows.
 */
final class Server {
    /** What the clients read and write in a run of the journal backend. */
    final JournalRows rows = new JournalRows(this);

    /** They outlast a loss of the lines, which then only gives keys two holders. */
    final MemoStore memos = new MemoryBackend(this::micros)
            .open(new StoreSettings("", "store", Duration.ZERO, Duration.ZERO, Duration.ZERO, false))
            .memos();

    private final World world;
    private final Map<String, Line> lines = new HashMap<>();
    private final Map<String, List<Grant>> grants = new HashMap<>();
    private final Map<String, Ticket> tickets = new HashMap<>();
    private long epochMicros = 1_700_000_000_000_000L;

    Server(World world) {
        this.world = world;
    }

    Standing join(Ticket ticket) {
        tickets.put(ticket.claim.id(), ticket);
        ticket.absent = false;
        ticket.stored = true;
        return answer(ticket, on(ticket.claim.key(), line -> line.join(ticket.claim, ticket.settings)));
    }

    Standing renew(Ticket ticket) {
        Standing standing = on(ticket.claim.key(), line -> line.renew(ticket.claim, ticket.settings));
        world.check(
                !ticket.absent || standing instanceof Standing.Gone,
                "no orphans",
                () -> "a late renewal brought back " + ticket);
        return answer(ticket, standing);
    }

    boolean leave(Ticket ticket, boolean used) {
        ticket.settled = true;
        ticket.absent = true;
        return on(ticket.claim.key(), line -> line.leave(ticket.claim.id(), used));
    }

    /** Takes the latest grant of a key away, as an operator might. */
    void forceRelease(String key) {
        List<Grant> made = grantsOf(key);
        if (!made.isEmpty()) {
            Grant last = made.get(made.size() - 1);
            last.betrayed |= on(key, line -> line.forceRelease(last.token));
            rows.forceRelease(key, last.token);
        }
    }

    /** Restarts empty. That takes long enough for the clock to pass the last block of tokens. */
    void loseData() {
        lines.clear();
        rows.clear();
        epochMicros += 10_000;
        grants.values().forEach(made -> made.forEach(grant -> grant.betrayed = true));
    }

    long micros() {
        return epochMicros + world.now() / MICROSECOND;
    }

    KeyStatus inspect(String key) {
        return on(key, line -> line.status(key));
    }

    /** Returns the keys that have had a grant, in order. */
    List<String> keys() {
        return grants.keySet().stream().sorted().toList();
    }

    boolean isFree(String key) {
        return on(key, Line::isEmpty);
    }

    /** Returns the grant whose block holds {@code token}. */
    @Nullable
    Grant grantOf(String key, long token) {
        List<Grant> made = grantsOf(key);
        for (int i = made.size() - 1; i >= 0; i--) {
            Grant grant = made.get(i);
            if (grant.token <= token && token < grant.token + Claim.TOKEN_BLOCK) {
                return grant;
            }
        }
        return null;
    }

    private <T> T on(String key, Function<Line, T> operation) {
        long now = micros();
        Line line = lines.get(key);
        if (line == null || (line.isEmpty() && now > line.lastToken() + Claim.TOKEN_BLOCK)) {
            line = new Line(List.of(), 0);
            lines.put(key, line);
        }
        line.advanceTo(now);
        T result = operation.apply(line);
        for (Line.Entry entry : line.takeHandedOver()) {
            Ticket ticket = tickets.get(entry.id());
            if (ticket != null) {
                Duration left = Duration.of(entry.expiry() - now, ChronoUnit.MICROS);
                boolean withLease = mayHandOverWithLease(ticket, left);
                if (withLease) {
                    left = left.plus(ticket.settings.lease()).minus(ticket.settings.waitingLease());
                    line.renew(ticket.claim, new StoreSettings("", "", left, left, left, false));
                }
                record(ticket, entry.token(), left.toNanos());
                Connection.wake(world, ticket, entry.token(), withLease);
            }
        }
        return result;
    }

    /** As on Redis, only a waiter that has just been heard from gets its whole lease at once. */
    private boolean mayHandOverWithLease(Ticket ticket, Duration left) {
        return world.scenario.wake() == Scenario.Wake.HAND_OVER_WITH_LEASE
                && ticket.claim.minimumHold().isZero()
                && !ticket.client.crashed
                && left.compareTo(Duration.ofSeconds(2)) >= 0;
    }

    private Standing answer(Ticket ticket, Standing standing) {
        if (standing instanceof Standing.Granted granted) {
            Grant grant = record(ticket, granted.token(), granted.remaining().toNanos());
            if (grant.answeredAt < 0) {
                grant.answeredAt = world.now();
            }
        }
        return standing;
    }

    private Grant record(Ticket ticket, long token, long remaining) {
        String key = ticket.claim.key();
        ticket.granted = true;
        Grant grant = grantOf(key, token);
        if (grant == null || grant.token != token || grant.ticket != ticket) {
            grant = new Grant(ticket, token);
            grantsOf(key).add(grant);
        }
        grant.keptUntil = Math.max(grant.keptUntil, world.now() + remaining);
        return grant;
    }

    private List<Grant> grantsOf(String key) {
        return grants.computeIfAbsent(key, unused -> new ArrayList<>());
    }
}
