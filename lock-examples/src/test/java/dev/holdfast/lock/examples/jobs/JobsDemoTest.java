package dev.holdfast.lock.examples.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class JobsDemoTest {

    @Test
    void eachTickFinishesOnceAndAnotherInstanceTakesOver() {
        ByteArrayOutputStream shown = new ByteArrayOutputStream();

        boolean right = JobsDemo.run(new PrintStream(shown, true, UTF_8));

        assertThat(shown.toString(UTF_8))
                .containsSubsequence("begins tick 3", "KILLED", "begins tick 3", "5 of 5 ticks, in 5 runs");
        assertThat(right).isTrue();
    }
}
