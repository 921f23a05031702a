package dev.holdfast.lock.cli;

/** One of the things that {@code holdfast} does. picocli fills in its fields. */
interface Subcommand {

    /** Returns the exit status, or throws what {@link Holdfast} turns into one. */
    int run(Holdfast holdfast);
}
