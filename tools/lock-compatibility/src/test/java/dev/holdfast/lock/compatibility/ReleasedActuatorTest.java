package dev.holdfast.lock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spring.LockTemplate;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What dashboards and operators' scripts read from a running application. Each may gain meters, tags and fields. */
class ReleasedActuatorTest {
    private static final JsonMapper JSON = new JsonMapper();

    private static ConfigurableApplicationContext application;
    private static DistributedLock lock;

    @EnableAutoConfiguration
    static class Application {}

    @BeforeAll
    static void start() {
        application = SpringApplication.run(
                Application.class,
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--spring.main.banner-mode=off",
                "--management.endpoints.web.exposure.include=holdfast,health",
                "--management.endpoint.health.show-details=always",
                "--holdfast.backend=memory",
                "--holdfast.application=shop",
                "--holdfast.endpoint.force-release=true");
        lock = application.getBean(DistributedLock.class);
    }

    @AfterAll
    static void stop() {
        application.close();
    }

    @ParameterizedTest(name = "{0} {3}")
    @CsvSource(textBlock = """
            holdfast.active.holds,   GAUGE,   false,
            holdfast.active.waiters, GAUGE,   false,
            holdfast.oldest.hold,    GAUGE,   false,
            holdfast.wait,           TIMER,   true,  acquired
            holdfast.wait,           TIMER,   true,  timeout
            holdfast.hold,           TIMER,   true,  released
            holdfast.hold,           TIMER,   true,  lost
            holdfast.losses,         COUNTER, true,
            holdfast.store.errors,   COUNTER, true,
            """)
    void releasedMeterIsKept(String name, Meter.Type type, boolean byMode, String outcome) {
        for (String mode : List.of("exclusive", "shared", "permit")) {
            Tags tags = (byMode ? Tags.of("mode", mode) : Tags.empty())
                    .and(outcome == null ? Tags.empty() : Tags.of("outcome", outcome));

            assertThat(application
                            .getBean(MeterRegistry.class)
                            .find(name)
                            .tags(tags)
                            .meters())
                    .as("the released meter %s with %s", name, tags)
                    .anyMatch(meter -> meter.getId().getType() == type);
        }
    }

    @Test
    void releasedObservationIsKept() {
        application.getBean(LockTemplate.class).run("observed", Duration.ofSeconds(10), held -> {});

        assertThat(application
                        .getBean(MeterRegistry.class)
                        .find("holdfast.call")
                        .tags("mode", "exclusive", "acquired", "true", "error", "none")
                        .tagKeys("method")
                        .timers())
                .as("the released meter holdfast.call")
                .hasSize(1);
    }

    @Test
    void endpointKeepsItsJson() throws Exception {
        LockHandle held = lock.acquire("eu/7", Duration.ofSeconds(10));
        CompletableFuture<LockHandle> waiting = lock.acquireAsync(LockRequest.shared("eu/7"), Duration.ofMinutes(1));
        await().until(() -> !lock.inspect("eu/7").waiters().isEmpty());
        String token = Long.toString(held.fencingToken());

        for (String query : List.of("", "?key=eu/7", "?prefix=eu&limit=1")) {
            assertHas("", call("GET", "holdfast" + query, 200), JSON.readTree("""
                    {"keys": [{
                      "key": "eu/7",
                      "holders": [{"mode": "exclusive", "application": "shop", "host": "*", "thread": "*",
                                   "token": "%s", "ageMillis": -1, "timeLeftMillis": -1}],
                      "waiters": [{"mode": "shared", "application": "shop", "host": "*", "thread": "*",
                                   "ageMillis": -1, "timeLeftMillis": -1}]}]}
                    """.formatted(token)));
        }
        assertHas("", call("GET", "holdfast?prefix=us", 200), JSON.readTree("{\"keys\": []}"));
        call("GET", "holdfast?limit=0", 400);
        for (boolean released : List.of(true, false)) {
            assertHas(
                    "",
                    call("DELETE", "holdfast?key=eu/7&token=" + token, 200),
                    JSON.readTree("{\"released\": " + released + "}"));
        }
        waiting.join().release();
        held.release();
    }

    @Test
    void healthKeepsItsJson() throws Exception {
        assertHas("", call("GET", "health/holdfast", 200), JSON.readTree("""
                {"status": "UP", "details": {"holds": -1, "waiters": -1, "oldestHoldMillis": -1}}
                """));
    }

    /** In {@code released}, "*" stands for any text and -1 for any whole number. */
    private static void assertHas(String path, JsonNode actual, JsonNode released) {
        String field = "the released field " + path;
        assertThat(actual.getNodeType()).as(field).isEqualTo(released.getNodeType());
        if (released.isObject()) {
            released.properties()
                    .forEach(it -> assertHas(path + '/' + it.getKey(), actual.path(it.getKey()), it.getValue()));
        } else if (released.isArray()) {
            assertThat(actual.size()).as(field).isEqualTo(released.size());
            for (int i = 0; i < released.size(); i++) {
                assertHas(path + '/' + i, actual.path(i), released.path(i));
            }
        } else if (released.isNumber()) {
            assertThat(actual.isIntegralNumber()).as(field).isTrue();
        } else if (!released.asString().equals("*")) {
            assertThat(actual.asString()).as(field).isEqualTo(released.asString());
        }
    }

    private static JsonNode call(String method, String route, int status) throws IOException, InterruptedException {
        String port = application.getEnvironment().getRequiredProperty("local.server.port");
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + route))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .build();
        HttpResponse<String> response = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode())
                .as("the status of %s %s", method, route)
                .isEqualTo(status);
        return JSON.readTree(response.body());
    }
}
