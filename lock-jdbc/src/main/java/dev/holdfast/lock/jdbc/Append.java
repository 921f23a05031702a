package dev.holdfast.lock.jdbc;

import java.util.List;
import java.util.stream.Stream;

/**
 * One write to a row of the version-column table.
 *
 * <p>The database adds {@code journal}, and then its clock, to the row's journal. If the row's journal still has the
 * fold's base, it also drops what is before that base and stores the fold. Otherwise someone has folded further, and
 * the fold is ignored. So a write never depends on what other clients did, and never has to be tried again.
 *
 * @param busyFor how many microseconds the requests can keep a claim alive
 * @param journal some requests, and a seal that lacks only its time
 */
record Append(RowKey key, long busyFor, Fold fold, String journal) {

    /** Returns the seal, by which a row shows this write. */
    String seal() {
        return journal.substring(journal.lastIndexOf('\n'));
    }

    /** Returns seven values to bind for each row. */
    static Object[] values(List<Append> appends) {
        return appends.stream()
                .flatMap(a -> Stream.of(
                        a.key.id, a.key.namespace, a.key.key, a.busyFor, a.fold.base(), a.fold.claims(), a.journal))
                .toArray();
    }
}
