package dev.holdfast.lock.chaos;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the command line asked for, for one set-up.
 *
 * @param only what the names of the faults to deal must contain
 */
record Options(SetUp setUp, int seconds, long seed, Path directory, String only) {
    static final String USAGE = """
            Usage: scripts/chaos STORE [--seconds N] [--seed S] [--only TEXT] [--out DIRECTORY]
              STORE      all, or one or more of these with commas between them, to run two for each core at a time:
                         %s
              --seconds  how long to deal faults, from 5 to 3600 (60). From 600 on, a run goes on until each kind was dealt
              --seed     decides the faults and the workers' choices (1)
              --only     deals only the faults whose names contain TEXT, or with "store" all of the servers' faults
              --out      where the history, the logs and the timeline go (tools/lock-chaos/target/chaos)""".formatted(SetUp.names());

    Options(SetUp setUp, int seconds, long seed, Path directory) {
        this(setUp, seconds, seed, directory, "");
    }

    static List<Options> parse(List<String> arguments, Path directory) {
        if (arguments.isEmpty()) {
            throw new IllegalArgumentException("STORE is missing");
        }
        List<SetUp> setUps = arguments.get(0).equalsIgnoreCase("all")
                ? List.of(SetUp.values())
                : Stream.of(arguments.get(0).split(",", -1))
                        .map(name -> SetUp.named(name.strip()))
                        .distinct()
                        .toList();
        long seconds = 60;
        long seed = 1;
        String only = "";
        for (int i = 1; i < arguments.size(); i += 2) {
            String option = arguments.get(i);
            String value = i + 1 < arguments.size() ? arguments.get(i + 1) : "";
            switch (option) {
                case "--seconds" -> seconds = number(option, value, 5, 3_600);
                case "--seed" -> seed = number(option, value, 0, 999_999_999_999_999_999L);
                case "--only" -> only = text(option, value, "part of a fault's name");
                case "--out" -> directory = Path.of(text(option, value, "a directory"));
                default -> throw new IllegalArgumentException("Unknown option " + option);
            }
        }
        Options first = new Options(setUps.get(0), (int) seconds, seed, directory, only);
        return setUps.stream().map(first::on).toList();
    }

    /** Returns whether the run must deal every kind of fault, however long that takes. */
    boolean isFull() {
        return seconds >= 600;
    }

    Path file(String extension) {
        return directory.resolve(setUp + "-" + seed + extension);
    }

    private Options on(SetUp other) {
        return new Options(other, seconds, seed, directory, only);
    }

    private static String text(String option, String value, String what) {
        if (value.isBlank()) {
            throw new IllegalArgumentException(option + " needs " + what);
        }
        return value;
    }

    private static long number(String option, String value, long least, long most) {
        if (!value.matches("\\d{1,18}") || Long.parseLong(value) < least || Long.parseLong(value) > most) {
            throw new IllegalArgumentException(
                    option + " is \"" + value + "\", but must be a whole number from " + least + " to " + most);
        }
        return Long.parseLong(value);
    }
}
