package dev.holdfast.lock.journal;

/**
 * A key's line as it was at one seal of its journal.
 *
 * @param base that seal
 * @param claims the line, in the form of the {@code claims} column
 */
record Snapshot(String base, String claims) {

    /** Matches no seal. */
    static final Snapshot NONE = new Snapshot("\n#none", "");
}
