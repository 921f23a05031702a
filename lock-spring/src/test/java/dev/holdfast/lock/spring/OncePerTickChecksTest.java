package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.testkit.servers.PostgresServer;
import jakarta.annotation.PostConstruct;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.scheduling.annotation.Scheduled;

class OncePerTickChecksTest {

    static class Unscheduled {
        @OncePerTick(name = "a")
        public void run() {}
    }

    static class Final {
        @Scheduled(fixedRate = 1_000)
        @OncePerTick(name = "a")
        public final void run() {}
    }

    static class Deferred {
        @Scheduled(fixedRate = 1_000)
        @OncePerTick(name = "a")
        public CompletableFuture<Void> run() {
            return null;
        }
    }

    static class NoAttempts {
        @Scheduled(fixedRate = 1_000)
        @OncePerTick(name = "a", attempts = 0)
        public void run() {}
    }

    static class Twins {
        @Scheduled(fixedRate = 1_000)
        @OncePerTick(name = "a")
        public void run() {}

        @Scheduled(fixedRate = 1_000)
        @OncePerTick(name = "a")
        public void walk() {}
    }

    static class Callback {
        @PostConstruct
        @Scheduled(fixedRate = 1_000)
        @OncePerTick(name = "a")
        public void run() {}
    }

    static class OneOff {
        @Scheduled(initialDelay = 1_000)
        @OncePerTick(name = "a")
        public void run() {}
    }

    static class Skipping {
        @Scheduled(cron = "@hourly")
        @OncePerTick(name = "a")
        @WithLock(key = "'a'", skipIfHeld = true)
        public void run() {}
    }

    static class Sound {
        @Scheduled(cron = "@hourly")
        @OncePerTick(name = "a")
        public void run() {}
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                Arguments.of(Unscheduled.class, "no @Scheduled"),
                Arguments.of(Final.class, "final"),
                Arguments.of(Deferred.class, "void"),
                Arguments.of(NoAttempts.class, "attempts is 0"),
                Arguments.of(Twins.class, "is also that of"),
                Arguments.of(Callback.class, "without the proxy"),
                Arguments.of(Skipping.class, "skipIfHeld"),
                Arguments.of(OneOff.class, "needs a cron"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void mistakeStopsTheStart(Class<?> bean, String cause) {
        Contexts.inMemory()
                .withUserConfiguration(bean)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasStackTraceContaining("@OncePerTick on " + bean.getSimpleName())
                        .hasStackTraceContaining(cause));
    }

    @Test
    void storeThatCannotKeepMemosStopsTheStart() {
        try (PostgresServer postgres = PostgresServer.start()) {
            ApplicationContextRunner onSql = Contexts.starter()
                    .withUserConfiguration(Sound.class)
                    .withPropertyValues(
                            "holdfast.backend=jdbc",
                            "holdfast.jdbc.url=" + postgres.url(),
                            "holdfast.jdbc.username=" + postgres.user(),
                            "holdfast.jdbc.password=" + postgres.password());
            onSql.run(context -> assertThat(context).hasNotFailed());
            onSql.withPropertyValues("holdfast.jdbc.create-table=false")
                    .run(context -> assertThat(context).getFailure().hasMessageContaining("memo-postgresql.sql"));
            onSql.withPropertyValues("holdfast.jdbc.for-update=true")
                    .run(context -> assertThat(context).getFailure().hasMessageContaining("keeps no memos"));
        }
    }
}
