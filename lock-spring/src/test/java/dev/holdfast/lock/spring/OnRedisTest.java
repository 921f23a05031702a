package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Whole applications on a real Redis: schedulers, the web server, Actuator and shutdown. */
class OnRedisTest {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static RedisServer redis;
    private static DistributedLock other;

    @EnableScheduling
    static class Report {
        static final AtomicInteger RUNS = new AtomicInteger();

        @Scheduled(fixedDelay = 20)
        @WithLock(key = "'report'", skipIfHeld = true, holdAtLeast = "1h")
        public void send() {
            RUNS.incrementAndGet();
        }
    }

    @RestController
    static class Counter {
        static final CompletableFuture<Boolean> OPEN = new CompletableFuture<>();

        @PostMapping("/count")
        @WithLock(key = "'counter'", timeout = "60s")
        public String count() {
            OPEN.join();
            return "held " + CurrentLock.handle().isHeld();
        }
    }

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        other = DistributedLock.over(RedisBackend.of(redis.uri()));
    }

    @AfterAll
    static void stop() {
        other.close();
        redis.close();
    }

    private static ConfigurableApplicationContext web(String... properties) {
        return Applications.onRedis(redis, Counter.class)
                .web(WebApplicationType.SERVLET)
                .properties(
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "management.endpoints.web.exposure.include=*",
                        "management.endpoint.health.show-details=always")
                .properties(properties)
                .run();
    }

    private static CompletableFuture<HttpResponse<String>> send(
            ApplicationContext context, String method, String path) {
        URI uri = URI.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path);
        return HTTP.sendAsync(
                HttpRequest.newBuilder(uri)
                        .method(method, HttpRequest.BodyPublishers.noBody())
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    @Test
    void scheduledMethodRunsOnceOverThreeContexts() {
        try (var a = Applications.onRedis(redis, Report.class).run();
                var b = Applications.onRedis(redis, Report.class).run();
                var c = Applications.onRedis(redis, Report.class).run()) {
            for (ApplicationContext context : List.of(a, b, c)) {
                Timer skips = context.getBean(MeterRegistry.class)
                        .get("holdfast.wait")
                        .tags("mode", "exclusive", "outcome", "timeout")
                        .timer();
                await().until(() -> skips.count() >= 3);
            }
            assertThat(Report.RUNS).hasValue(1);
        }
    }

    @Test
    void closingContextFinishesItsRequestsAndLeavesNoKeyHeld() {
        ConfigurableApplicationContext context = web("holdfast.shutdown-grace=60s");
        DistributedLock lock = context.getBean(DistributedLock.class);
        LockHandle background = lock.acquire("background", Duration.ZERO);
        var requests =
                Stream.generate(() -> send(context, "POST", "/count")).limit(5).toList();
        await().atMost(Contexts.LONG).until(() -> lock.stats().waiters() == 4);

        CountDownLatch closing = new CountDownLatch(1);
        context.addApplicationListener(event -> {
            if (event instanceof ContextClosedEvent) {
                closing.countDown();
            }
        });
        CompletableFuture<Void> closed = CompletableFuture.runAsync(context::close);
        await().until(() -> closing.getCount() == 0);
        Counter.OPEN.complete(true);
        assertThat(requests)
                .allSatisfy(request -> assertThat(request.join().body()).isEqualTo("held true"));

        await().atMost(Contexts.LONG).until(() -> StoreHealth.of(lock).status().equals("DOWN")); // the drain has begun
        assertThat(closed).isNotDone();
        assertThat(background.release()).isTrue();
        closed.join();
        assertThat(Contexts.heldKeys(other)).doesNotContain("counter", "background");
    }

    @Test
    void holdThatOutlastsTheGraceIsLostAndFreed() {
        LockHandle stuck;
        try (var context = Applications.onRedis(redis)
                .properties("holdfast.shutdown-grace=50ms")
                .run()) {
            stuck = context.getBean(DistributedLock.class).acquire("stuck", Duration.ZERO);
        }
        assertThat(stuck.isHeld()).isFalse();
        assertThat(Contexts.heldKeys(other)).doesNotContain("stuck");
    }

    @Test
    void endpointListsHoldersAndWaitersButCannotReleaseByDefault() {
        try (var context = web("spring.application.name=trade");
                LockHandle held = other.acquire("order/7", Duration.ZERO)) {
            context.getBean(DistributedLock.class).acquireAsync(LockRequest.exclusive("order/7"), Contexts.LONG);
            await().until(() -> !other.inspect("order/7").waiters().isEmpty());
            for (String query : List.of("", "?key=order%2F7", "?prefix=ord&limit=5")) {
                assertThat(send(context, "GET", "/actuator/holdfast" + query)
                                .join()
                                .body())
                        .contains(
                                "\"key\":\"order/7\"",
                                "\"token\":\"" + held.fencingToken() + '"',
                                "\"application\":\"trade\"");
            }
            assertThat(send(context, "GET", "/actuator/holdfast?limit=0").join().statusCode())
                    .isEqualTo(400);
            assertThat(send(context, "DELETE", "/actuator/holdfast?key=order%2F7&token=" + held.fencingToken())
                            .join()
                            .statusCode())
                    .isEqualTo(405);
            assertThat(send(context, "GET", "/actuator/health/holdfast").join().body())
                    .contains("\"UP\"", "\"waiters\":1");
            context.getBean(DistributedLock.class).close(); // so that its waiter does not inherit the key
        }
    }

    @Test
    void forcedReleaseTakesOnlyTheNamedGrant() {
        try (var context = web("holdfast.endpoint.force-release=true")) {
            LockHandle held = other.acquire("jammed", Duration.ZERO);
            String path = "/actuator/holdfast?key=jammed&token=";
            assertThat(send(context, "GET", "/actuator/holdfast").join().body()).contains("jammed");
            assertThat(send(context, "DELETE", path + "abc").join().statusCode())
                    .isEqualTo(400);
            assertThat(send(context, "DELETE", path + (held.fencingToken() - 64))
                            .join()
                            .body())
                    .contains("false");
            assertThat(send(context, "DELETE", path + held.fencingToken())
                            .join()
                            .body())
                    .contains("true");
            assertThat(held.release()).isFalse();
        }
    }

    @Test
    void endpointAndHealthServeEachLockByName() {
        try (var context = web(
                "holdfast.endpoint.force-release=true",
                "holdfast.locks.jobs.backend=redis",
                "holdfast.locks.jobs.namespace=jobs")) {
            LockHandle held = context.getBean("jobs", DistributedLock.class).acquire("export", Duration.ZERO);
            String path = "/actuator/holdfast?key=export";
            String token = Long.toString(held.fencingToken());
            assertThat(send(context, "GET", path).join().body())
                    .contains("jobs")
                    .doesNotContain(token);
            assertThat(send(context, "GET", path + "&lock=jobs").join().body()).contains(token);
            assertThat(send(context, "GET", path + "&lock=holdfastDrain").join().statusCode())
                    .isEqualTo(400);
            assertThat(send(context, "GET", "/actuator/health/holdfast").join().body())
                    .contains("\"jobs\":{", "\"distributedLock\":{");
            assertThat(send(context, "DELETE", path + "&lock=jobs&token=" + token)
                            .join()
                            .body())
                    .contains("true");
            assertThat(held.release()).isFalse();
        }
    }
}
