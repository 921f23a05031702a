package dev.holdfast.lock.compatibility;

import java.util.ArrayList;
import java.util.List;

/**
 * Judges the holds of one key, with no help from the code under test. A holder enters after its grant and leaves before
 * its release, so two that meet here did hold the key together. Its monitor guards everything.
 */
final class Witness {
    private static final int PERMITS = 2;

    private final List<Visit> inside = new ArrayList<>();
    private final List<String> violations = new ArrayList<>();
    private long highest;
    private long highestExclusive;

    record Visit(Version version, String mode, long token) {
        boolean isExclusive() {
            return !mode.equals("shared") && !mode.equals("permit");
        }
    }

    synchronized void enter(Visit visit) {
        if (inside.stream().anyMatch(other -> visit.isExclusive() || !other.mode.equals(visit.mode))
                || (visit.mode.equals("permit") && inside.size() >= PERMITS)) {
            violations.add("exclusion: " + visit + " beside " + inside);
        }
        long floor = visit.isExclusive() ? highest : highestExclusive;
        if (visit.token <= floor) {
            violations.add("token order: " + visit + " after " + floor);
        }
        highest = Math.max(highest, visit.token);
        if (visit.isExclusive()) {
            highestExclusive = visit.token;
        }
        inside.add(visit);
    }

    synchronized void leave(Visit visit) {
        inside.remove(visit);
    }

    synchronized List<String> violations() {
        return List.copyOf(violations);
    }
}
