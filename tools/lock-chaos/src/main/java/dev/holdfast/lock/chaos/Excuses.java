package dev.holdfast.lock.chaos;

import dev.holdfast.lock.chaos.History.Episode;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Says whether two holds that conflict are one of the cases that the guarantees list for their store. */
final class Excuses {
    private final List<Episode> listed;

    Excuses(History history, Store store) {
        this.listed = history.faults().stream()
                .filter(fault -> store.mayDropHolds(fault.effect()))
                .toList();
    }

    /** Returns whether a listed fault may have dropped one of the two before the later was granted. */
    boolean covers(Hold earlier, Hold later) {
        return listed.stream().anyMatch(fault -> dropped(fault, earlier, later).isPresent());
    }

    /** Returns whether its holder also knew within a lease of the loss, which came before that grant and the healing. */
    boolean coversAndTold(Hold earlier, Hold later) {
        return listed.stream()
                .anyMatch(fault -> dropped(fault, earlier, later)
                        .filter(old -> old.heldUntil <= Math.min(later.grantedAt, fault.end()) + old.lease())
                        .isPresent());
    }

    /** A reply can be late, so the hold that was dropped is not always the one that was heard of first. */
    private static Optional<Hold> dropped(Episode fault, Hold earlier, Hold later) {
        return Stream.of(earlier, later)
                .filter(hold -> fault.start() <= later.grantedAt
                        && fault.touches(hold.slot())
                        && hold.askedAt <= fault.end()
                        && later.grantedAt <= fault.end() + hold.lease())
                .findFirst();
    }
}
