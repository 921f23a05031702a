package dev.holdfast.lock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.holdfast.lock.cli.Shell.Result;
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.RedisCluster;
import dev.holdfast.lock.testkit.servers.RedisSentinel;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class OnRedisTest extends StoreCases {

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
        Path directory =
                Path.of(shell.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis"
                                + " -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert && '"
                                + System.getProperty("java.home") + "/bin/keytool' -importcert -noprompt -file cert"
                                + " -keystore trust -storetype jks -storepass unused && pwd")
                        .out()
                        .strip());
        int port = Ports.free();
        try (RedisServer tls = RedisServer.start(
                "tls-port " + port,
                "tls-auth-clients no",
                "tls-cert-file " + directory.resolve("cert"),
                "tls-key-file " + directory.resolve("key"))) {
            String run = "holdfast run key --store rediss://127.0.0.1:" + port + " -- echo ran";

            Result untrusted = shell.run(run);
            assertThat(untrusted.status()).isEqualTo(69);
            assertThat(untrusted.err()).contains("certif");
            assertThat(tls.info("db0")).isEmpty();
            assertThat(shell.run("JVM=-Djavax.net.ssl.trustStore=trust " + run)).isEqualTo(new Result(0, "ran\n", ""));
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
}
