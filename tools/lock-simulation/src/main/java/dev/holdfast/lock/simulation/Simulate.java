package dev.holdfast.lock.simulation;

import java.util.Locale;

/** The program behind {@code scripts/simulate}. */
public final class Simulate {
    private static final String USAGE = """
            Usage: scripts/simulate [--seeds N] [--from S]   run N seeds (1,000,000) from S (1) on
                   scripts/simulate --seed S                 replay one seed, and print every step""";
    private static final int MAX_REPORTED = 10;

    private Simulate() {}

    /** Exits with 1 on a violation, and with 2 on bad arguments. */
    public static void main(String[] args) {
        long seeds = 1_000_000;
        long from = 1;
        boolean replay = false;
        for (int i = 0; i < args.length; i += 2) {
            switch (args[i]) {
                case "--seeds" -> seeds = number(args, i, 1);
                case "--from" -> from = number(args, i, 0);
                case "--seed" -> {
                    from = number(args, i, 0);
                    replay = true;
                }
                case "--help", "-h" -> {
                    System.out.println(USAGE);
                    return;
                }
                default -> throw refuse("Unknown option " + args[i]);
            }
        }
        System.exit(run(from, replay ? 1 : seeds, replay) ? 0 : 1);
    }

    /** Returns the line that reports a seed's violation. */
    static String report(long seed, String violation) {
        return "Seed " + seed + " violates " + violation + ". Replay it with: scripts/simulate --seed " + seed;
    }

    private static boolean run(long from, long seeds, boolean replay) {
        long start = System.nanoTime();
        Tally tally = new Tally();
        long events = 0;
        long done = 0;
        int violations = 0;
        while (done < seeds && violations < MAX_REPORTED) {
            long seed = from + done++;
            World world = new World(seed, tally, replay ? System.out::println : null);
            String violation = world.run();
            events += world.scheduler.steps();
            if (violation != null) {
                violations++;
                System.out.println(report(seed, violation));
            }
            if (done % 100_000 == 0 && done < seeds) {
                System.out.printf(Locale.ROOT, "%,d seeds so far%n", done);
            }
        }
        System.out.println(tally);
        System.out.printf(
                Locale.ROOT,
                "%,d seeds, %,d events, %,d grants, %,d faults, %d violations, in %.0f s%n",
                done,
                events,
                tally.of(Tally.Kind.GRANT),
                tally.faults(),
                violations,
                (System.nanoTime() - start) / 1e9);
        return violations == 0;
    }

    private static long number(String[] args, int option, long least) {
        String text = option + 1 < args.length ? args[option + 1].replaceAll("[,_]", "") : "";
        if (!text.matches("\\d{1,18}") || Long.parseLong(text) < least) {
            throw refuse(args[option] + " is \"" + text + "\", but must be a whole number from " + least);
        }
        return Long.parseLong(text);
    }

    private static IllegalArgumentException refuse(String reason) {
        System.err.println(reason + "\n" + USAGE);
        System.exit(2);
        return new IllegalArgumentException(reason);
    }
}
