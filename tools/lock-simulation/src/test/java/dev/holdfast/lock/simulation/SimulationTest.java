package dev.holdfast.lock.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SimulationTest {
    private static final int SEEDS = 10_000;

    @Test
    void noSeedViolatesAGuaranteeAndEveryKindOfEventHappens() {
        Tally tally = new Tally();
        for (long seed = 1; seed <= SEEDS; seed++) {
            String violation = new World(seed, tally, null).run();
            if (violation != null) {
                fail(Simulate.report(seed, violation));
            }
        }
        for (Tally.Kind kind : Tally.Kind.values()) {
            assertThat(tally.of(kind)).as(kind.name()).isGreaterThan(100);
        }
    }

    @Test
    void claimIsWithdrawnAfterAnOutageAndALongPause() {
        assertThat(new World(172_403, new Tally(), null).run()).isNull();
        assertThat(new World(271_185, new Tally(), null).run()).isNull();
    }

    @Test
    void repairThatAPausePutOffFollowsThePause() {
        assertThat(new World(804_480, new Tally(), null).run()).isNull();
    }

    @Test
    void seedReplaysExactlyWithOrWithoutItsTrace() {
        for (long seed = 1; seed <= 50; seed++) {
            List<String> first = new ArrayList<>();
            List<String> second = new ArrayList<>();
            long traced = digest(new World(seed, new Tally(), first::add));
            digest(new World(seed, new Tally(), second::add));

            assertThat(second).hasSizeGreaterThan(5).isEqualTo(first);
            assertThat(digest(new World(seed, new Tally(), null))).isEqualTo(traced);
            assertThat(digest(new World(seed + 1, new Tally(), null))).isNotEqualTo(traced);
        }
    }

    private static long digest(World world) {
        world.run();
        return world.scheduler.digest();
    }
}
