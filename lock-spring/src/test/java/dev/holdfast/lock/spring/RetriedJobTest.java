package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.retry.support.RetryTemplate;
import reactor.core.publisher.Mono;

/** A retry from outside the lock meets the minimum hold of its own failed attempt. */
@ExtendWith(OutputCaptureExtension.class)
class RetriedJobTest {
    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock other = store.newClient();
    private final AtomicInteger runs = new AtomicInteger();

    @Retention(RetentionPolicy.RUNTIME)
    @WithLock(key = "'nightly'", skipIfHeld = true, holdAtLeast = "5m", holdAtMost = "1h")
    @interface Nightly {}

    @EnableRetry(order = 0)
    static class Jobs {
        @Nightly
        @Retryable(backoff = @Backoff(1))
        public void retried(Runnable work) {
            work.run();
        }

        @Nightly
        public void plain(Runnable work) {
            work.run();
        }

        @Nightly
        public CompletableFuture<Void> future(Runnable work) {
            return CompletableFuture.runAsync(work);
        }

        @Nightly
        public Mono<Void> reactive(Runnable work) {
            return Mono.fromRunnable(work);
        }
    }

    @AfterEach
    void closeStore() {
        store.close();
    }

    private void with(Consumer<Jobs> scenario) {
        Contexts.over(store)
                .withUserConfiguration(Jobs.class)
                .run(context -> scenario.accept(context.getBean(Jobs.class)));
    }

    private Runnable failing(int times) {
        return () -> {
            if (runs.incrementAndGet() <= times) {
                throw new ArithmeticException("run " + runs);
            }
        };
    }

    @Test
    void retryRunsTheJobAgainAndLeavesAMinimumHold() {
        with(jobs -> {
            jobs.retried(failing(2));
            assertThat(runs).hasValue(3);
            jobs.retried(failing(0));
            assertThat(runs).as("after a call that is no retry").hasValue(3);
            assertThat(other.tryAcquire("nightly")).isEmpty();
        });
    }

    @Test
    void lastFailureIsThrownAndOthersStillSkip() {
        with(jobs -> {
            assertThatThrownBy(() -> jobs.retried(failing(9))).hasMessage("run 3");
            assertThat(other.tryAcquire("nightly")).isEmpty();
        });
    }

    @Test
    void failureIsThrownIfAnotherInstanceHasTakenTheKey() {
        with(jobs -> {
            assertThatThrownBy(() -> jobs.retried(() -> {
                        other.acquireAsync(LockRequest.exclusive("nightly"), Duration.ofHours(1));
                        await().until(() -> other.inspect("nightly").waiters().size() == 1);
                        failing(1).run();
                    }))
                    .hasMessage("run 1");
            assertThat(runs).hasValue(1);
            await().until(() -> other.stats().holds() == 1);
        });
    }

    @Test
    void retryAroundTheCallGetsTheFailure() {
        RetryTemplate retry = RetryTemplate.builder().maxAttempts(3).noBackoff().build();
        with(jobs -> {
            assertThatThrownBy(() -> retry.execute(attempt -> {
                        jobs.plain(failing(1));
                        return null;
                    }))
                    .hasMessage("run 1");
            store.advance(Duration.ofMinutes(6));
            assertThatThrownBy(() ->
                            retry.execute(attempt -> jobs.future(failing(2)).join()))
                    .hasRootCauseMessage("run 2");
        });
    }

    @Test
    void newSubscriptionGetsTheFailureOnlyWhileItsMinimumLasts() {
        with(jobs -> {
            Mono<Void> job = jobs.reactive(failing(1));
            assertThatThrownBy(() -> job.retry(2).block(Contexts.LONG)).hasMessage("run 1");
            store.advance(Duration.ofMinutes(6));
            other.acquire("nightly", Duration.ZERO);
            job.block(Contexts.LONG);
            assertThat(runs).hasValue(1);
        });
    }

    @Test
    void nextTickAfterAFailureIsSkippedWithOneWarning(CapturedOutput log) {
        with(jobs -> {
            assertThatThrownBy(() -> jobs.plain(failing(1))).hasMessage("run 1");
            jobs.plain(failing(1));
            jobs.plain(failing(1));
        });
        assertThat(runs).hasValue(1);
        assertThat(log.getErr()).containsOnlyOnce("Jobs.plain: it failed, and");
    }
}
