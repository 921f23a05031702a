package dev.holdfast.lock.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ShortFaultsTest extends Histories {

    @Test
    void holdLostToUnderAQuarterOfItsLeaseIsAViolation() {
        fault("w3", Effect.OUTAGE, 100, 4_100);
        lostHold("w3", 100, 0, 4_500);
        assertThat(broken()).isEmpty();

        fault("w3", Effect.OUTAGE, 10_100, 14_099);
        lostHold("w3", 200, 10_000, 14_500);
        assertThat(broken()).containsExactly("lease");
    }

    @Test
    void holdLostToNothingThatTouchedItIsAViolation() {
        fault("store", Effect.NONE, 100, 9_000);
        fault("w1", Effect.OUTAGE, 100, 9_000);
        paused("w1.1", 100, 9_000);
        lostHold("w3", 100, 0, 5_000);
        assertThat(broken()).containsExactly("lease");
    }

    @Test
    void measuredPausesAddToAFaultButCountOnceWhereTheyOverlapIt() {
        fault("w3", Effect.OUTAGE, 100, 3_600);
        paused("w3.1", 100, 3_700);
        lostHold("w3", 100, 0, 4_500);
        assertThat(broken()).containsExactly("lease");

        paused("store", 3_800, 4_300);
        assertThat(broken()).isEmpty();
    }

    @Test
    void shortFaultThatTheGuaranteesListMayLoseAHold() {
        fault("w3", Effect.ENDED_CONNECTION, 100, 300);
        lostHold("w3", 100, 0, 500);
        assertThat(broken()).containsExactly("lease");

        setUp = SetUp.FOR_UPDATE;
        assertThat(broken()).isEmpty();
    }

    @Test
    void memorySpikeMayLoseAHoldButNotHideTheLoss() {
        fault("w3", Effect.MEMORY_SPIKE, 100, 600);
        lostHold("w3", 100, 0, 900);
        hold("w1", "EXCLUSIVE 1", 200, 900, 950);
        assertThat(broken()).isEmpty();

        hold("w1", "EXCLUSIVE 1", 150, 800, 850);
        assertThat(broken()).containsExactly("exclusion");
    }

    @Test
    void onlyAHoldThatOutlastedAShortFaultCountsAsKept() {
        fault("w3", Effect.OUTAGE, 100, 3_600);
        hold("w3", "SHARED 99", 100, 0, 4_000);
        hold("w3", "SHARED 99", 200, 0, 2_000);
        assertThat(verdict().keptThroughShortFaults()).isEqualTo(1);
    }
}
