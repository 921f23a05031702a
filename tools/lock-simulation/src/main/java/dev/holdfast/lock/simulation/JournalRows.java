package dev.holdfast.lock.simulation;

import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.Standing;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a store that only appends. It also gives each request to the {@link Server}, which never folds or replays.
 * So the referee holds what clients work out from the rows against what their requests really did.
 */
final class JournalRows {
    private static final long TOMBSTONE = 60_000_000;

    /** The ids of freed rows that each subscriber has not yet heard of. */
    final List<Set<String>> subscriptions = new ArrayList<>();

    private final Server server;
    private final Map<String, Journal.Row> rows = new HashMap<>();
    private final Map<String, Ticket> tickets = new HashMap<>();
    private final Map<String, Long> refusedUntil = new HashMap<>();

    JournalRows(Server server) {
        this.server = server;
    }

    void register(Ticket ticket) {
        tickets.put(ticket.claim.id(), ticket);
    }

    Journal.@Nullable Row row(String id) {
        return rows.get(id);
    }

    void append(Journal.Append append, boolean durable) {
        write(append);
        server.isFree(append.key().key()); // time passes in the line, even for a write with no request
        append.journal().lines().skip(1).map(record -> record.split(" ", -1)).forEach(record -> apply(record, durable));
    }

    /** Records a forced release that the server has carried out. */
    void forceRelease(String key, long token) {
        write(new Journal.Append(
                Journal.Key.of("", key), 0, true, "\n#none", "", "\nF " + token + "\n#1 operator" + token + " "));
    }

    void clear() {
        rows.clear();
        refusedUntil.clear();
    }

    private void write(Journal.Append append) {
        String id = append.key().id();
        long now = server.micros();
        Journal.Row old = rows.getOrDefault(id, new Journal.Row(id, 0, append.base(), append.claims(), ""));
        int cut = old.journal().indexOf(append.base());
        rows.put(
                id,
                new Journal.Row(
                        id,
                        Math.max(old.version() + 1, now),
                        cut < 0 ? old.base() : append.base(),
                        cut < 0 ? old.claims() : append.claims(),
                        old.journal().substring(Math.max(0, cut)) + append.journal() + now));
        if (append.frees()) {
            subscriptions.forEach(freed -> freed.add(id));
        }
    }

    private void apply(String[] record, boolean durable) {
        if (record[0].startsWith("#")) {
            return;
        }
        Ticket ticket = Objects.requireNonNull(tickets.get(record[1]));
        if (record[0].equals("R")) {
            ticket.grantedDurably |= server.renew(ticket) instanceof Standing.Granted && durable;
        } else if (record[0].equals("L")) {
            boolean used = record[2].equals("1");
            if (!server.leave(ticket, used) && !used) {
                refusedUntil.put(record[1], server.micros() + TOMBSTONE);
            }
        } else if (refusedUntil.getOrDefault(record[1], 0L) <= server.micros()) {
            ticket.grantedDurably |= server.join(ticket) instanceof Standing.Granted && durable;
        }
    }
}
