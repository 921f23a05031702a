package dev.holdfast.lock.journal;

import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.Standing;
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

    final Line line;

    private final Map<String, Long> tombstones = new LinkedHashMap<>();
    private final String lastSeal;
    private @Nullable List<Object> answers;

    /** Replays a row, and keeps the answers to the requests of the write {@code writeId}. */
    static Replay of(Journal.Row row, String writeId) {
        try {
            return new Replay(row, writeId);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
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
        List<String[]> records = RowFormat.split(row.journal());
        int first = folded ? 1 : 0;
        for (int i = first; i < records.size(); i++) {
            String[] record = records.get(i);
            if (record[0].equals(RowFormat.SEAL)) {
                List<Object> results = write(records.subList(first, i), Long.parseLong(record[2]));
                if (answers == null && record[1].equals(writeId)) {
                    answers = results;
                }
                first = i + 1;
            }
        }
        if (first != records.size()) {
            throw new IllegalArgumentException("its journal does not end in a seal of format 1");
        }
        lastSeal = row.journal().substring(row.journal().lastIndexOf('\n'));
    }

    /** Returns a {@link Standing} or a boolean for each request of the write, or null if it was folded away. */
    @Nullable
    List<Object> answers() {
        return answers;
    }

    /** Returns the line as of the row's last write, provided that {@link #line} has not been changed since. */
    Snapshot snapshot() {
        return new Snapshot(lastSeal, save());
    }

    private List<Object> write(List<String[]> requests, long now) {
        tombstones.values().removeIf(until -> until <= now);
        line.advanceTo(now);
        List<Object> results = new ArrayList<>(requests.size());
        for (String[] request : requests) {
            results.add(apply(request, now));
        }
        return results;
    }

    private Object apply(String[] request, long now) {
        return switch (request[0]) {
            case "J" ->
                tombstones.containsKey(request[1])
                        ? new Standing.Gone()
                        : line.join(RowFormat.claim(request), RowFormat.leases(request));
            case "R" -> line.renew(RowFormat.claim(request), RowFormat.leases(request));
            case "L" -> leave(request[1], request[2].equals("1"), now);
            case "F" -> line.forceRelease(Long.parseLong(request[1]));
            default -> throw unknown(request);
        };
    }

    private boolean leave(String id, boolean used, long now) {
        boolean found = line.leave(id, used);
        if (!found && !used) {
            tombstones.put(id, now + TOMBSTONE);
        }
        return found;
    }

    private Line load(String claims) {
        List<Line.Entry> entries = new ArrayList<>();
        long lastToken = 0;
        for (String[] record : RowFormat.split(claims)) {
            switch (record[0]) {
                case "T" -> lastToken = Long.parseLong(record[1]);
                case "C" -> entries.add(RowFormat.entry(record));
                case "X" -> tombstones.put(record[1], Long.parseLong(record[2]));
                default -> throw unknown(record);
            }
        }
        return new Line(entries, lastToken);
    }

    private String save() {
        StringBuilder claims = new StringBuilder("\nT ").append(line.lastToken());
        line.entries().forEach(entry -> claims.append(RowFormat.entry(entry)));
        tombstones.forEach(
                (id, until) -> claims.append("\nX ").append(id).append(' ').append(until));
        return claims.toString();
    }

    private static IllegalArgumentException unknown(String[] record) {
        return new IllegalArgumentException("unknown record " + Arguments.quote(record[0]));
    }
}
