package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;

/** Spring Framework's own {@code @Retryable}, which always stands outside the lock. */
class RetryableBoot4Test {

    @EnableResilientMethods
    static class Jobs {
        @Retryable(delay = 1)
        @WithLock(key = "'nightly'", skipIfHeld = true, holdAtLeast = "5m", holdAtMost = "1h")
        public void nightly(Runnable work) {
            work.run();
        }

        @Retryable(delay = 1)
        @WithLock(key = "'k'")
        public void plain(Runnable work) {
            work.run();
        }
    }

    private static List<Long> tokensOfThreeAttempts(Consumer<Runnable> job) {
        List<Long> tokens = new CopyOnWriteArrayList<>();
        job.accept(() -> {
            tokens.add(CurrentLock.handle().fencingToken());
            if (tokens.size() < 3) {
                throw new ArithmeticException();
            }
        });
        return tokens;
    }

    @Test
    void eachAttemptTakesTheLockAnewEvenUnderItsOwnMinimumHold() {
        Contexts.inMemory().withUserConfiguration(Jobs.class).run(context -> {
            Jobs jobs = context.getBean(Jobs.class);
            assertThat(tokensOfThreeAttempts(jobs::plain)).hasSize(3).doesNotHaveDuplicates();
            assertThat(tokensOfThreeAttempts(jobs::nightly)).hasSize(3).doesNotHaveDuplicates();
        });
    }
}
