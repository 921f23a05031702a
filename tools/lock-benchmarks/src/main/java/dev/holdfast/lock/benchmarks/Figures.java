package dev.holdfast.lock.benchmarks;

import static java.util.stream.Collectors.joining;

import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * What one run measured. Waits are in milliseconds, shares are of an equal share, and costs are per grant.
 *
 * @param warmUp the seconds until its rate was steady
 */
record Figures(
        double rate,
        double p50,
        double p99,
        double worst,
        double leastShare,
        double mostShare,
        double bytes,
        double commands,
        double logBytes,
        double warmUp) {
    static final String HEADER = "rate\tp50\tp99\tworst\tleastShare\tmostShare\tbytes\tcommands\tlogBytes\twarmUp";

    static Figures parse(String line) {
        double[] v =
                Stream.of(line.split("\t")).mapToDouble(Double::parseDouble).toArray();
        return new Figures(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9]);
    }

    /** Adds what the clients' JVM cannot know. */
    Figures with(double commands, double logBytes, double warmUp) {
        return new Figures(rate, p50, p99, worst, leastShare, mostShare, bytes, commands, logBytes, warmUp);
    }

    String asLine() {
        return DoubleStream.of(rate, p50, p99, worst, leastShare, mostShare, bytes, commands, logBytes, warmUp)
                .mapToObj(Double::toString)
                .collect(joining("\t"));
    }
}
