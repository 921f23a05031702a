package dev.holdfast.lock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.compatibility.Client.Hold;
import dev.holdfast.lock.redis.RedisFence;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Literal keys of format 1, and the grants and tokens that they must give. The first release reads them too, which shows
 * that they are its format. Never change a record or an answer here: a fleet has such records.
 *
 * <p>The time 1767225600000 is 2026-01-01, and 4102444800000 is far ahead.
 */
class RedisFormat1Test {
    private static RedisClient lettuce;
    private static RedisCommands<String, String> redis;

    @BeforeAll
    static void connect() {
        lettuce = RedisClient.create(Store.redis().uri());
        redis = lettuce.connect().sync();
    }

    @BeforeEach
    void empty() {
        redis.flushall();
    }

    @AfterAll
    static void disconnect() {
        redis.flushall(); // the counters are far ahead of the clock
        lettuce.shutdown();
    }

    @ParameterizedTest
    @EnumSource
    void exclusiveHoldIsHandedToTheReadersBehindItAndThenToTheWriter(Version version) {
        String key = "exclusive:é";
        String line = "holdfast:{234}:line:eu+shop:exclusive:é";
        String claims = "holdfast:{234}:claims:eu+shop:exclusive:é";
        redis.set("holdfast:{234}:token", "4102444800000063");
        redis.set(
                "holdfast:{234}:hold:eu+shop:exclusive:é",
                "1 a.1 x 1 4102444800000000 1767225600000 4102444800000 0 café 1@host/main",
                SetArgs.Builder.ex(600));
        list(line, claims, 1, "z.1", "1 z.1 x 1 0 1767225600000 1767225603000 0 dead@h/t");
        list(line, claims, 2, "c.1", "1 c.1 s 2147483647 0 1767225600000 4102444800000 0 c@h/t");
        list(line, claims, 3, "b.1", "1 b.1 s 2147483647 0 1767225600000 4102444800001 0 b@h/t");
        list(line, claims, 4, "d.1", "1 d.1 x 1 0 1767225600000 4102444800000 0 d@h/t");

        try (Client client = version.jvm().open(Store.REDIS, "reader")) {
            assertThat(client.inspect(key))
                    .isEqualTo(
                            "held by [café 1 EXCLUSIVE 4102444800000000], awaited by [c SHARED, b SHARED, d EXCLUSIVE]");
            assertThat(client.findsBusy("shared", key)).isTrue();

            client.forceRelease(key, 4102444800000063L);
            assertThat(client.inspect(key))
                    .isEqualTo(
                            "held by [c SHARED 4102444800000064, b SHARED 4102444800000065], awaited by [d EXCLUSIVE]");
            assertThat(client.findsBusy("shared", key)).isTrue();

            client.forceRelease(key, 4102444800000064L);
            client.forceRelease(key, 4102444800000065L);
            assertThat(client.inspect(key)).isEqualTo("held by [d EXCLUSIVE 4102444800000066], awaited by []");
            assertThat(redis.get("holdfast:{234}:token")).isEqualTo("4102444800000129");
        }
    }

    @ParameterizedTest
    @EnumSource
    void livePermitsCountAndExpiredOnesDoNot(Version version) {
        String key = "permits:é";
        String line = "holdfast:{2db}:line:eu+shop:permits:é";
        String claims = "holdfast:{2db}:claims:eu+shop:permits:é";
        redis.set("holdfast:{2db}:token", "4102444800000001");
        list(line, claims, -1767225630000L, "a.1", "1 a.1 p 2 4102444800000000 1767225600000 1767225630000 0 a@h/t");
        list(line, claims, -4102444800000L, "b.1", "1 b.1 p 2 4102444800000001 1767225600000 4102444800000 0 b@h/t");
        redis.hset(claims, "left", " y.1 z.1 ");

        try (Client client = version.jvm().open(Store.REDIS, "reader")) {
            assertThat(client.inspect(key)).isEqualTo("held by [b PERMIT 4102444800000001], awaited by []");
            assertThat(client.findsBusy("shared", key)).isTrue();
            Hold second = client.acquire("permit", key);
            assertThat(second.token()).isEqualTo(4102444800000002L);
            try (Client third = version.jvm().open(Store.REDIS, "third")) {
                assertThat(third.findsBusy("permit", key)).isTrue();
            }
            second.release();
        }
    }

    @ParameterizedTest
    @EnumSource
    void minimumHoldKeepsItsKey(Version version) {
        redis.set(
                "holdfast:{0ea}:hold:eu+shop:minimum:é",
                "1 -a.1 x 1 1767225600000000 1767225600000 4102444800000 4102444800000 a@h/t",
                SetArgs.Builder.ex(600));

        try (Client client = version.jvm().open(Store.REDIS, "reader")) {
            assertThat(client.findsBusy("exclusive", "minimum:é")).isTrue();
            assertThat(client.list("min")).isEqualTo("[minimum:é]");
            assertThat(client.inspect("minimum:é")).isEqualTo("held by [a EXCLUSIVE 1767225600000000], awaited by []");
        }
    }

    @ParameterizedTest
    @EnumSource
    void grantIsWrittenInFormat1(Version version) {
        redis.set("holdfast:{24f}:token", "4102444800000063");

        try (Client client = version.jvm().open(Store.REDIS, "a b")) {
            Hold hold = client.acquire("exclusive", "written:é");

            assertThat(hold.token()).isEqualTo(4102444800000064L);
            assertThat(redis.get("holdfast:{24f}:token")).isEqualTo("4102444800000127");
            assertThat(redis.get("holdfast:{24f}:hold:eu+shop:written:é"))
                    .matches("1 [^ .]+\\.\\S+ x 1 4102444800000064 \\d{13} \\d{13} 0 a b@.*");
            hold.release();
        }
    }

    @Test
    void fenceStampsRefuseLowerTokens() {
        redis.set("{stock}:fence", "0001767225600000064");
        redis.set("{eu}stock:fence", "0001767225600000064");
        RedisFence fence = RedisFence.of(redis);

        for (String key : new String[] {"stock", "{eu}stock"}) {
            assertThatThrownBy(() -> fence.set(key, "1", 1767225600000063L)).isInstanceOf(LockLostException.class);
            fence.set(key, "2", 1767225600000065L);
        }

        assertThat(redis.get("{stock}:fence")).isEqualTo("0001767225600000065");
        assertThat(redis.get("{eu}stock:fence")).isEqualTo("0001767225600000065");
    }

    private static void list(String line, String claims, long score, String id, String claim) {
        redis.zadd(line, (double) score, id);
        redis.hset(claims, id, claim);
    }
}
