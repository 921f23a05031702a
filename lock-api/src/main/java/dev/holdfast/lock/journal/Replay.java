package dev.holdfast.lock.journal;

import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Works out a key's line from its row: the snapshot, and then each write of the journal at the time in its seal.
 *
 * <p>The result depends on the row alone, so every client finds the same grants with the same tokens. That is how a
 * release hands a key over without knowing who waits. It also makes the rules of {@link Line} part of the format.
 */
final class Replay {
    /** How long a leave that came before its join is remembered. */
    private static final long TOMBSTONE = 60_000_000;
    /** In characters. A longer snapshot would mostly be sent in vain, since another client's had come first. */
    private static final int MOST_TO_CARRY = 2_048;

    private static final int LEAST_BETWEEN_MARKS = 2_048;

    final Line line;

    private final Map<String, Long> tombstones = new LinkedHashMap<>();
    private final Journal.Row row;
    private long nextTombstoneEnd = Long.MAX_VALUE;
    private @Nullable List<Object> answers;
    /** Where in the journal the write with those answers begins and ends. */
    private int writeStart;

    private int writeEnd;

    /** Replays a row, and keeps the answers to the requests of the write {@code writeId}. */
    static Replay of(Journal.Row row, String writeId) {
        try {
            return new Replay(row, writeId);
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException(
                    "Lock row " + row.id() + " is damaged, or in a newer format than this Holdfast reads: " + e, e);
        }
    }

    static Replay of(Journal.Row row) {
        return of(row, "");
    }

    private Replay(Journal.Row row, String writeId) {
        // A write that makes the row stores its snapshot too. That is of a row that was deleted, and does not count.
        boolean folded = row.journal().startsWith(row.base());
        line = load(folded ? row.claims() : "");
        this.row = row;
        Records requests = new Records(row.journal());
        Records seals = new Records(row.journal());
        if (folded) {
            requests.next();
            seals.next();
        }
        while (seals.next()) {
            if (seals.is(RowFormat.SEAL)) {
                write(requests, seals, writeId);
            }
        }
        if (requests.next() || !row.journal().contains("\n")) {
            throw new IllegalArgumentException("its journal does not end in a seal of format 1");
        }
    }

    /** Returns a {@link Standing} or a boolean for each request of the write, or null if it was folded away. */
    @Nullable
    List<Object> answers() {
        return answers;
    }

    /** Returns the line as of the row's last write, provided that {@link #line} has not been changed since. */
    Snapshot snapshot() {
        return new Snapshot(row.journal().substring(row.journal().lastIndexOf('\n')), save());
    }

    /** Returns whether the line is so short, and the journal so long, that the key's next write should carry a snapshot. */
    boolean isWorthCarrying() {
        return row.claims().length() <= MOST_TO_CARRY && row.journal().length() > bestJournalLength();
    }

    /** Returns whether a write should follow only to fold the journal. Of a crowd, it picks the one who passed a mark. */
    boolean callsForAFold() {
        int between = Math.max(LEAST_BETWEEN_MARKS, 2 * bestJournalLength());
        return row.claims().length() <= MOST_TO_CARRY ? writeEnd > between : writeStart / between != writeEnd / between;
    }

    /** Each write stores the journal again, and each fold the snapshot. Their sum is least at about this length. */
    private int bestJournalLength() {
        return (int) Math.sqrt(2.0 * RowFormat.USUAL_RECORD * row.claims().length());
    }

    /** Applies the requests up to a seal. */
    private void write(Records requests, Records seal, String writeId) {
        List<Object> results = seal.reads(writeId) && answers == null ? new ArrayList<>(2) : null;
        long now = seal.number();
        if (results != null) {
            answers = results;
            writeStart = requests.end();
            writeEnd = seal.end();
        }
        if (now >= nextTombstoneEnd) {
            tombstones.values().removeIf(until -> until <= now);
            nextTombstoneEnd = tombstones.values().stream().min(Long::compare).orElse(Long.MAX_VALUE);
        }
        line.advanceTo(now);
        while (requests.next() && requests.start() < seal.start()) {
            Object result = apply(requests, now);
            if (results != null) {
                results.add(result);
            }
        }
    }

    private Object apply(Records request, long now) {
        if (request.is("J")) {
            return request.request(this::join);
        } else if (request.is("R")) {
            return request.request(line::renew);
        } else if (request.is("L")) {
            return leave(request.word(), request.reads("1"), now);
        } else if (request.is("F")) {
            return line.forceRelease(request.number());
        }
        throw request.unknown("record");
    }

    private Standing join(Claim claim, StoreSettings leases) {
        return tombstones.containsKey(claim.id()) ? new Standing.Gone() : line.join(claim, leases);
    }

    private boolean leave(String id, boolean used, long now) {
        boolean found = line.leave(id, used);
        if (!found && !used) {
            bury(id, now + TOMBSTONE);
        }
        return found;
    }

    private void bury(String id, long until) {
        tombstones.put(id, until);
        nextTombstoneEnd = Math.min(nextTombstoneEnd, until);
    }

    private Line load(String claims) {
        List<Line.Entry> entries = new ArrayList<>();
        long lastToken = 0;
        for (Records record = new Records(claims); record.next(); ) {
            if (record.is("C")) {
                entries.add(record.entry());
            } else if (record.is("T")) {
                lastToken = record.number();
            } else if (record.is("X")) {
                bury(record.word(), record.number());
            } else {
                throw record.unknown("record");
            }
        }
        return new Line(entries, lastToken);
    }

    private String save() {
        List<Line.Entry> entries = line.entries();
        StringBuilder claims = new StringBuilder(RowFormat.USUAL_RECORD * (entries.size() + 1));
        claims.append("\nT ").append(line.lastToken());
        entries.forEach(entry -> RowFormat.addEntry(claims, entry));
        tombstones.forEach(
                (id, until) -> claims.append("\nX ").append(id).append(' ').append(until));
        return claims.toString();
    }
}
