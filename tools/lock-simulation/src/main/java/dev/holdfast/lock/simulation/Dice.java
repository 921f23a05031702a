package dev.holdfast.lock.simulation;

import java.util.List;
import java.util.SplittableRandom;

/** The one source of chance in a run. */
final class Dice {
    private final SplittableRandom random;

    Dice(long seed) {
        this.random = new SplittableRandom(seed);
    }

    boolean percent(int chance) {
        return chance > 0 && random.nextInt(100) < chance;
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    long upTo(long bound) {
        return random.nextLong(bound + 1);
    }

    long between(long low, long high) {
        return low + upTo(high - low);
    }

    /** Returns a time up to {@code longest}, with each of its ten halvings equally likely. */
    long anyScale(long longest) {
        return upTo(longest >> random.nextInt(10));
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(below(choices.size()));
    }
}
