package dev.holdfast.lock.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class DurationsTest {

    @ParameterizedTest
    @CsvSource({
        "0,PT0S,0ms",
        "500ms,PT0.5S,500ms",
        "1.5S,PT1.5S,1.5s",
        "30 s,PT30S,30s",
        "pt30s,PT30S,30s",
        "5m,PT5M,5m",
        "1h30m,PT90M,1h30m",
        "1m500ms,PT60.5S,1m",
        "7d,P7D,7d"
    })
    void readsAndWritesAsPeopleDo(String typed, Duration meant, String shown) {
        assertThat(Durations.parse(typed)).isEqualTo(meant);
        assertThat(Durations.format(meant)).isEqualTo(shown);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "30", "soon", "-1s", "-PT1S", "366d", "99999999999999999999s"})
    void refusesTheRestByItsText(String typed) {
        assertThatThrownBy(() -> Durations.parse(typed))
                .isInstanceOf(TypeConversionException.class)
                .hasMessageStartingWith("'" + typed + "'");
    }
}
