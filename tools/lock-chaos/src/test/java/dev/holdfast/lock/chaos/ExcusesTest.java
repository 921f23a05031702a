package dev.holdfast.lock.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ExcusesTest extends Histories {

    @ParameterizedTest
    @EnumSource(Store.class)
    void everyExcuseStandsInItsStoresRowOfTheGuarantees(Store store) throws IOException {
        List<String> rows = Files.readAllLines(Path.of("../../docs/guarantees.md")).stream()
                .filter(line -> line.startsWith("| [" + store.row + "]"))
                .toList();

        assertThat(rows).hasSize(1);
        store.cases.values().forEach(words -> assertThat(rows.get(0)).contains(words));
    }

    @ParameterizedTest
    @CsvSource({
        "REDIS_SENTINEL, EMPTY_RESTART UNACKNOWLEDGED_FAILOVER CLOCK_AHEAD",
        "POSTGRES_STANDBY, CLOCK_AHEAD CLOCK_BACK",
        "GALERA, CLOCK_AHEAD CLOCK_BACK",
        "FOR_UPDATE, ENDED_CONNECTION",
        "ZOOKEEPER, ''"
    })
    void overlapIsExcusedOnlyByTheCasesListedForItsStore(SetUp store, String listed) {
        setUp = store;
        List<String> excusing = new ArrayList<>();
        for (Effect effect : Effect.values()) {
            forget();
            fault("store", effect, 5, 1_000);
            hold("w1", "EXCLUSIVE 1", 100, 0, 900);
            hold("w2", "EXCLUSIVE 1", 200, 500, 600);
            if (!broken().contains("exclusion")) {
                assertThat(verdict().excused()).hasSize(1);
                excusing.add(effect.name());
            }
        }
        assertThat(String.join(" ", excusing)).isEqualTo(listed);
    }

    @Test
    void oldHolderMustLearnWithinItsLeaseOfTheNewGrant() {
        fault("store", Effect.UNACKNOWLEDGED_FAILOVER, 5, 20_000);
        hold("w2", "EXCLUSIVE 1", 200, 1_000, 1_100);
        lostHold("w1", 100, 0, 4_000);
        assertThat(broken()).isEmpty();

        hold("w2", "EXCLUSIVE 1", 400, 6_000, 6_100);
        lostHold("w1", 300, 5_000, 9_001);
        assertThat(broken()).containsExactly("learning");
    }

    @Test
    void oldHolderMustLearnWithinItsLeaseOfTheFaultsEnd() {
        fault("store", Effect.EMPTY_RESTART, 5, 1_000);
        lostHold("w1", 100, 0, 4_500);
        hold("w2", "EXCLUSIVE 1", 200, 3_000, 3_100);
        assertThat(broken()).containsExactly("learning");
    }

    @Test
    void holderWithTheLongLeaseHasThatLongToLearn() {
        fault("store", Effect.EMPTY_RESTART, 5, 1_000);
        lostHold("w3", 100, 0, 16_000);
        hold("w2", "EXCLUSIVE 1", 200, 1_500, 1_600);
        assertThat(broken()).isEmpty();
    }

    @Test
    void holdsThatBeganAfterTheFaultHaveNoExcuse() {
        fault("store", Effect.EMPTY_RESTART, 5, 1_000);
        hold("w1", "EXCLUSIVE 1", 100, 1_100, 1_900);
        hold("w2", "EXCLUSIVE 1", 200, 1_500, 1_600);
        assertThat(broken()).containsExactly("exclusion");
    }

    @Test
    void overlapThatBeganBeforeTheFaultHasNoExcuse() {
        hold("w1", "EXCLUSIVE 1", 100, 0, 900);
        hold("w2", "EXCLUSIVE 1", 200, 400, 800);
        fault("store", Effect.EMPTY_RESTART, 500, 1_000);
        assertThat(broken()).containsExactly("exclusion");
    }

    @Test
    void endOfAnotherWorkersConnectionIsNoExcuse() {
        setUp = SetUp.FOR_UPDATE;
        fault("w3", Effect.ENDED_CONNECTION, 5, 1_000);
        hold("w1", "EXCLUSIVE 1", 100, 0, 900);
        hold("w2", "EXCLUSIVE 1", 200, 500, 600);
        assertThat(broken()).containsExactly("exclusion");
    }

    @Test
    void oneDroppedPermitExcusesOnlyOneTooMany() {
        fault("store", Effect.EMPTY_RESTART, 5, 1_000);
        hold("w1", "PERMIT 2", 100, 0, 2_000);
        hold("w2", "PERMIT 2", 200, 1_100, 2_000);
        hold("w2", "PERMIT 2", 300, 1_200, 2_000);
        assertThat(broken()).isEmpty();

        hold("w3", "PERMIT 2", 400, 1_300, 2_000);
        assertThat(broken()).containsExactly("exclusion");
    }

    @Test
    void droppedHoldsExcuseNeitherARestartedTokenNorARepeatedOne() {
        hold("w1", "EXCLUSIVE 1", 200, 0, 10);
        fault("store", Effect.EMPTY_RESTART, 5_000, 6_000);
        hold("w2", "EXCLUSIVE 1", 64, 6_100, 6_200);
        hold("w2", "EXCLUSIVE 1", 300, 6_300, 6_400);
        hold("w3", "EXCLUSIVE 1", 300, 6_500, 6_600);
        assertThat(broken()).containsExactly("fencing", "fencing");
    }
}
