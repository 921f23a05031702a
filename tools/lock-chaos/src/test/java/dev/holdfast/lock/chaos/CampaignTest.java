package dev.holdfast.lock.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class CampaignTest {
    private static final Path OUT = Path.of("target", "chaos");

    @Test
    void shortCampaignOnRedisFindsNoViolationAndLeavesNoProcess() throws Exception {
        Options options = new Options(SetUp.REDIS, 20, 1, OUT);

        Verdict verdict;
        try (Stage stage = new Stage()) {
            verdict = new Campaign(options, stage).run();
        }

        assertThat(verdict.violations()).isEmpty();
        assertThat(verdict.gaps()).isEmpty();
        assertThat(options.file(".html")).content().contains(verdict.summary());
        Waits.until(
                "every child to end",
                () -> ProcessHandle.current().descendants().findAny().isEmpty());
    }

    @Test
    void badArgumentsNameTheValueAndTheChoices() {
        assertThatThrownBy(() -> Options.parse(List.of("etcd"), OUT)).hasMessageContainingAll("etcd", "for-update");
        assertThatThrownBy(() -> Options.parse(List.of("redis", "--seconds", "0"), OUT))
                .hasMessageContaining("from 5 to 3600");
        assertThat(Options.parse(List.of("Redis-Cluster", "--seed", "7"), OUT))
                .containsExactly(new Options(SetUp.REDIS_CLUSTER, 60, 7, OUT));
    }

    @Test
    void severalStoresAreNamedWithCommasOrAsAll() {
        assertThat(Options.parse(List.of("for_update, galera"), OUT))
                .extracting(Options::setUp)
                .containsExactly(SetUp.FOR_UPDATE, SetUp.GALERA);
        assertThat(Options.parse(List.of("all"), OUT))
                .extracting(Options::setUp)
                .containsExactly(SetUp.values());
    }
}
