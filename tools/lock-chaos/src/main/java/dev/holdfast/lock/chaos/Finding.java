package dev.holdfast.lock.chaos;

import java.util.Locale;

/** A rule that was broken at some time in the history. */
record Finding(long time, String rule, String detail) {

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%s at %.3f s: %s", rule, time / 1e9, detail);
    }
}
