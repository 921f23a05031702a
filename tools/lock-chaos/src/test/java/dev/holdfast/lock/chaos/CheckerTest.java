package dev.holdfast.lock.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Each rule is shown a history that breaks it, and the nearest one that does not. */
class CheckerTest extends Histories {

    @Test
    void conflictingHoldsMayTouchButNotOverlap() {
        hold("w1", "EXCLUSIVE 1", 100, 0, 10);
        hold("w2", "SHARED 99", 200, 10, 30);
        hold("w3", "SHARED 99", 300, 15, 25);
        assertThat(broken()).isEmpty();

        hold("w1", "EXCLUSIVE 1", 400, 29, 40);
        assertThat(broken()).containsExactly("exclusion");
        assertThat(verdict().status()).isEqualTo(1);
    }

    @Test
    void permitsAreCounted() {
        hold("w1", "PERMIT 2", 100, 0, 30);
        hold("w2", "PERMIT 2", 200, 10, 30);
        assertThat(broken()).isEmpty();

        hold("w3", "PERMIT 2", 300, 20, 30);
        assertThat(broken()).containsExactly("exclusion");
    }

    @Test
    void tokenMustRise() {
        hold("w1", "SHARED 99", 200, 0, 10);
        hold("w2", "EXCLUSIVE 1", 199, 20, 30);
        assertThat(broken()).containsExactly("fencing");
    }

    @Test
    void minimumHoldOutlastsItsRelease() {
        at(0, "grant w1.1/0/0 SCHEDULED EXCLUSIVE 1 k 100 0 " + 700 * MILLISECOND);
        at(1, "held w1.1/0/0");
        at(2, "released w1.1/0/0");
        hold("w2", "EXCLUSIVE 1", 200, 600, 610);
        assertThat(broken()).containsExactly("holdAtLeast");
    }

    @Test
    void moneyMustAddUpAndMatchTheLedger() {
        at(1, "books 8000 0");
        assertThat(broken()).isEmpty();
        at(2, "books 7990 0");
        assertThat(broken()).containsExactly("money");
        at(3, "books 8000 2");
        assertThat(broken()).containsExactly("money");
    }

    @Test
    void grantMayNotOutlastItsHolderForLong() {
        hold("w1", "EXCLUSIVE 1", 103, 0, 8_000);
        seen("w1", 100, 100);
        seen("w1", 100, 12_000);
        assertThat(broken()).isEmpty();

        seen("w1", 100, 14_000);
        assertThat(broken()).containsExactly("orphan");
    }

    @Test
    void orphanIsJudgedByItsOwnersLeaseFromTheEndOfASpike() {
        seen("w3", 100, 100);
        fault("w3", Effect.MEMORY_SPIKE, 50, 1_000);
        seen("w3", 100, 19_000);
        assertThat(broken()).isEmpty();

        seen("w3", 100, 19_100);
        assertThat(broken()).containsExactly("orphan");
    }

    @Test
    void clientMustWorkWithinALeaseOfASpikeUnlessTheMachineStoodStill() {
        faultAlone("w1", Effect.MEMORY_SPIKE, 5, 1_000);
        resume(7_000);
        assertThat(broken()).containsExactly("recovery");

        paused("w1.1", 2_000, 3_000);
        assertThat(broken()).isEmpty();
    }

    @Test
    void runningOutOfMemoryIsAViolationAwayFromASpike() {
        fault("w1", Effect.MEMORY_SPIKE, 5, 1_000);
        at(1_100, "starved w1.1 java.lang.OutOfMemoryError");
        assertThat(broken()).isEmpty();

        at(1_100, "starved w2.1 java.lang.OutOfMemoryError");
        at(9_000, "starved w1.1 java.lang.OutOfMemoryError");
        assertThat(broken()).containsExactly("memory", "memory");
    }

    @Test
    void claimLeftAtTheEndAndUnexpectedExceptionAreViolations() {
        at(1, "leftover k awaited by w1.1");
        at(2, "error w1.1 java.lang.NullPointerException");
        assertThat(broken()).containsExactly("orphan", "error");
    }

    @Test
    void workMustResumeAfterAFault() {
        faultAlone("w1", Effect.OUTAGE, 5, 900);
        hold("w2", "EXCLUSIVE 1", 100, 1_000, 1_010);
        assertThat(broken()).containsExactly("resumption");
    }

    @Test
    void historyInWhichNothingHappenedDoesNotPass() {
        at(1, "books 8000 0");
        assertThat(verdict().status()).isEqualTo(3);
    }

    @Test
    void runOfTenMinutesMustDealEveryKindOfFault() {
        at(0, "planned some fault");
        fault("w1", Effect.OUTAGE, 5, 900);
        Options tenMinutes = new Options(setUp, 600, 1, Path.of(""));
        assertThat(verdict(tenMinutes).gaps()).noneMatch(gap -> gap.contains("never came up"));

        at(0, "planned kill leader");
        assertThat(verdict(tenMinutes).gaps()).anyMatch(gap -> gap.contains("never came up"));
        assertThat(verdict().details()).contains("not dealt: kill leader");
    }

    @Test
    void timelineMarksViolationsAndKeepsTheirTextAsText() throws IOException {
        hold("w1", "EXCLUSIVE 1", 100, 0, 10);
        at(5, "error w1.1 <script>{body}");
        Verdict verdict = verdict();
        String page = new Timeline(options(), verdict.history(), verdict).page();

        assertThat(page).contains("<path class='violation'", "&lt;script>").doesNotContain("<script");
    }

    @Test
    void summaryHasARowForEachCampaignAndAViolationDecidesItsStatus() {
        Summary summary = new Summary();
        summary.add(SetUp.GALERA, Optional.empty());
        assertThat(summary.status()).isEqualTo(2);

        lostHold("w3", 100, 0, 10);
        summary.add(SetUp.REDIS, Optional.of(verdict()));
        assertThat(summary.status()).isEqualTo(1);
        assertThat(summary.table().lines().skip(2))
                .containsExactly("| galera | | | | | | | could not run |", "| redis | 1 | 0 | 1 | 0 | 0 | 0 | 1 |");
    }
}
