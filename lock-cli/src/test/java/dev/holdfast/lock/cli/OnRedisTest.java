package dev.holdfast.lock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.holdfast.lock.cli.Shell.Result;
import dev.holdfast.lock.cli.Shell.Started;
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.Programs;
import dev.holdfast.lock.testkit.servers.RedisCluster;
import dev.holdfast.lock.testkit.servers.RedisSentinel;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.api.sync.RedisCommands;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OnRedisTest extends StoreCases {
    private static final String TRUST = "JVM=-Djavax.net.ssl.trustStore=trust";

    @Test
    void checkNamesAnEvictingPolicyAndStillPasses() {
        try (RedisServer evicting = RedisServer.start("maxmemory 50mb", "maxmemory-policy allkeys-lru")) {
            Result check = shell.run("holdfast check --store " + evicting.uri());

            assertThat(check.status()).isZero();
            assertThat(check.out())
                    .contains(
                            "can be used",
                            "A grant survives no failover",
                            "5 trial locks",
                            "allkeys-lru",
                            "noeviction");
        }
    }

    @Test
    void findsThePrimaryThroughSentinels() {
        try (RedisSentinel group = RedisSentinel.start()) {
            Result check =
                    shell.run("holdfast check --json --replica-acks 2 --prefix own: --store '" + group.uri() + "'");

            JsonObject report = json(check.out());
            assertThat(report.get("survives").getAsString()).contains("2");
            assertThat(report.get("place").getAsString()).contains("own:");
            assertThat(report.getAsJsonArray("trialMillis")).hasSize(5);
        }
    }

    @Test
    void locksOnAClusterWhoseFirstSeedIsAway() {
        try (RedisCluster cluster = RedisCluster.start(0)) {
            int port = cluster.nodes().get(0).port();
            Result nested = shell.run("export HOLDFAST_STORE=redis-cluster://127.0.0.1:" + Ports.free() + ",127.0.0.1:"
                    + port + "; holdfast run key -- holdfast list");

            assertThat(nested.out()).as(nested.err()).containsPattern("key +holds +exclusive");
        }
    }

    @Test
    void speaksTlsAndChecksTheCertificate() {
        int port = Ports.free();
        try (RedisServer tls = RedisServer.start(tlsSettings(certify(), port))) {
            String run = "holdfast run key --store rediss://127.0.0.1:" + port + " -- echo ran";

            Result untrusted = shell.run(run);
            assertThat(untrusted.status()).isEqualTo(69);
            assertThat(untrusted.err()).contains("certif");
            assertThat(tls.info("db0")).isEmpty();
            assertThat(shell.run(TRUST + " " + run)).isEqualTo(new Result(0, "ran\n", ""));
        }
    }

    @Test
    void takesThePasswordFromAFileAndNeverShowsOne() {
        try (RedisServer guarded = RedisServer.start("user default off", "user ops on >s3c@r/et ~* &* +@all")) {
            Result right = shell.run("printf 's3c@r/et\\r\\n' >password;"
                    + " holdfast run key --user ops --password-file password --store " + guarded.uri()
                    + " -- echo ran");
            Result wrong = shell.run("holdfast list --store redis://ops:hunter2@127.0.0.1:" + guarded.port());

            assertThat(right).isEqualTo(new Result(0, "ran\n", ""));
            assertThat(wrong.status()).isEqualTo(69);
            assertThat(wrong.err()).hasLineCount(1).contains("WRONGPASS").doesNotContain("hunter2");
        }
    }

    @Test
    void logsInToSentinelsOverTls() {
        Path directory = certify();
        int port = Ports.free();
        int sentinelPort = Ports.free();
        try (RedisServer primary = RedisServer.start(tlsSettings(directory, port, "user app on >first ~* &* +@all"))) {
            String[] settings = tlsSettings(
                    directory,
                    sentinelPort,
                    "port 0",
                    "bind 127.0.0.1",
                    "tls-replication yes",
                    "user default off",
                    "user watcher on >second &* +@all",
                    "sentinel monitor main 127.0.0.1 " + port + " 1");
            Started sentinel = shell.start("echo '" + String.join("\n", settings) + "' >sentinel.conf; exec '"
                    + Programs.find("redis-server", "redis-server", "valkey-server") + "' sentinel.conf --sentinel");
            Shell.until(() -> Shell.text(sentinel.out()).contains("+monitor"));
            String run =
                    TRUST + " holdfast run key --sentinel-user watcher --store rediss-sentinel://app:first@127.0.0.1:"
                            + sentinelPort + "#main -- echo ran";

            Result wrong = shell.run("HOLDFAST_SENTINEL_PASSWORD=hunter2 " + run);
            assertThat(wrong.status()).isEqualTo(69);
            assertThat(wrong.err()).contains("WRONGPASS").doesNotContain("hunter2");
            assertThat(shell.run("echo second >password; HOLDFAST_SENTINEL_PASSWORD_FILE=password " + run))
                    .isEqualTo(new Result(0, "ran\n", ""));
            assertThat(primary.info("db0")).isNotEmpty();
        }
    }

    @Test
    void logsInToAClusterOverTls() {
        int port = Ports.free();
        try (RedisServer node = RedisServer.start(tlsSettings(
                certify(),
                port,
                "user app on >first ~* &* +@all",
                "cluster-enabled yes",
                "tls-cluster yes",
                "cluster-announce-ip 127.0.0.1",
                "cluster-port " + Ports.free()))) {
            node.call(redis -> redis.clusterAddSlots(IntStream.range(0, 16_384).toArray()));
            Shell.until(() -> node.call(RedisCommands::clusterInfo).contains("cluster_state:ok"));

            assertThat(shell.run(TRUST + " holdfast run key --store rediss-cluster://app:first@127.0.0.1:" + port
                            + " -- echo ran"))
                    .isEqualTo(new Result(0, "ran\n", ""));
        }
    }

    @Test
    void readsTheVariablesOfASpringService() {
        Result show = shell.run("export HOLDFAST_REDIS_KEYPREFIX=own: HOLDFAST_JDBC_TABLE=unused; holdfast show key;"
                + " HOLDFAST_PREFIX=first: holdfast show key");

        assertThat(show.out()).as(show.err()).containsSubsequence("keys own:", "keys first:");
    }

    /** Makes a certificate for loopback, and returns its directory. */
    private Path certify() {
        return Path.of(shell.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis"
                        + " -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert && '"
                        + System.getProperty("java.home") + "/bin/keytool' -importcert -noprompt -file cert"
                        + " -keystore trust -storetype jks -storepass unused && pwd")
                .out()
                .strip());
    }

    private static String[] tlsSettings(Path directory, int port, String... more) {
        return Stream.concat(
                        Stream.of(
                                "tls-port " + port,
                                "tls-auth-clients no",
                                "tls-cert-file " + directory.resolve("cert"),
                                "tls-ca-cert-file " + directory.resolve("cert"),
                                "tls-key-file " + directory.resolve("key")),
                        Stream.of(more))
                .toArray(String[]::new);
    }
}
