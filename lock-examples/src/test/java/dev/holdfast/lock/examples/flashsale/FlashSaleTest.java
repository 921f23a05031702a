package dev.holdfast.lock.examples.flashsale;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.testkit.servers.Ports;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlashSaleTest {
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();

    private int run(String... arguments) throws IOException {
        return FlashSale.run(new PrintStream(output, true, UTF_8), arguments);
    }

    /** scripts/test runs the sale on ZooKeeper, through scripts/demo. */
    @ParameterizedTest
    @ValueSource(strings = {"Redis", "postgres", "mariadb", "mongodb"})
    void oversellsWithoutTheLockAndIsExactWithIt(String store) throws IOException {
        assertThat(run(store)).isZero();
        assertThat(output.toString(UTF_8))
                .containsSubsequence("Without the lock", "OVERSOLD", "With the lock", "Sold 5000 of 5000: exact");
    }

    @Test
    void badInputIsNamedWithoutAPassword() throws IOException {
        assertThat(run("mongo")).isEqualTo(2);
        assertThat(run("redis", "--url", "redis://:s3cret@127.0.0.1:" + Ports.free()))
                .isOne();
        assertThat(output.toString(UTF_8))
                .contains("must be zookeeper", "refused")
                .doesNotContain("s3cret");
    }
}
