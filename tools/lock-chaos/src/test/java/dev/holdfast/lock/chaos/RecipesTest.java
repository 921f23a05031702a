package dev.holdfast.lock.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RecipesTest extends Histories {

    @Test
    void workMayBeRepeatedOnlyUntilACallHasReturned() {
        at(1, "began id:1 0");
        at(2, "began id:1 0");
        at(3, "settled id:1 a");
        at(4, "began id:1 " + 2 * MILLISECOND);
        at(5, "settled id:1 a");
        assertThat(broken()).isEmpty();

        at(6, "began id:1 " + 5 * MILLISECOND);
        at(7, "settled id:1 b");
        assertThat(broken()).containsExactly("once", "once");
    }

    @Test
    void tickHasItsAttemptsAndATicketOne() {
        for (int i = 0; i < Recipes.ATTEMPTS; i++) {
            at(i, "began tick:1 0");
        }
        at(4, "began ticket:a 0");
        assertThat(broken()).isEmpty();

        at(5, "began tick:1 0");
        at(6, "began ticket:a 0");
        at(7, "dropped tick:2 0");
        assertThat(broken()).containsExactly("once", "once", "once");
    }

    @Test
    void onlyALossOfDataExcusesASecondResult() {
        at(1, "settled seat:1 a");
        at(100, "settled seat:1 b");
        fault(History.STORE, Effect.CLOCK_AHEAD, 10, 20);
        assertThat(broken()).containsExactly("once");

        fault(History.STORE, Effect.EMPTY_RESTART, 30, 40);
        assertThat(broken()).doesNotContain("once");
    }
}
