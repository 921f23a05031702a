package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import java.math.BigDecimal;
import java.nio.CharBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.Date;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** One value gives one key, or the application is told. */
@ExtendWith(OutputCaptureExtension.class)
class KeysTest {

    static class Service {
        @WithLock(key = "${key}")
        public List<String> run(Object v, Supplier<List<String>> body) {
            return body.get();
        }
    }

    static class Wallet {}

    static class WalletWithId {
        @Override
        public boolean equals(Object other) {
            return other instanceof WalletWithId;
        }

        @Override
        public int hashCode() {
            return 42;
        }
    }

    static class WalletWithClassHash extends WalletWithId {
        @Override
        public int hashCode() {
            return WalletWithClassHash.class.hashCode();
        }
    }

    record Box(Object content) {}

    enum Colour {
        RED {
            @Override
            public String toString() {
                return "red";
            }
        },
        BLUE
    }

    /** Returns the keys of each value, in one application. */
    private static List<String> keys(String expression, Object... values) {
        List<String> keys = new CopyOnWriteArrayList<>();
        Contexts.inMemory()
                .withPropertyValues("key=" + expression)
                .withBean(Service.class)
                .run(context -> {
                    for (Object value : values) {
                        keys.addAll(context.getBean(Service.class)
                                .run(value, () -> Contexts.heldKeys(context.getBean(DistributedLock.class))));
                    }
                });
        return keys;
    }

    private static String bySpel(String expression, Object value) {
        StandardEvaluationContext context = new StandardEvaluationContext();
        context.setVariable("v", value);
        return String.valueOf(new SpelExpressionParser().parseRaw(expression).getValue(context));
    }

    private static Object proxy(Object target) {
        ProxyFactory factory = new ProxyFactory(target);
        factory.setProxyTargetClass(true);
        return factory.getProxy();
    }

    @Test
    void plainValuesAreSpeltAsSpelSpellsThemWithNoWarning(CapturedOutput log) {
        Object[] values = {
            "a+b",
            "java.lang.Object@1f",
            7,
            7L,
            (short) 7,
            'c',
            true,
            UUID.randomUUID(),
            Colour.BLUE,
            Instant.EPOCH,
            LocalDate.EPOCH,
            CharBuffer.wrap("x"),
            new Box("Ann.Lee@cafe"),
            new Box("Ann@face.example"),
            new Box(new TreeSet<>(Set.of(1, 2)))
        };
        assertThat(keys("'k:' + #v", values))
                .isEqualTo(Stream.of(values)
                        .map(value -> bySpel("'k:' + #v", value))
                        .toList());
        assertThat(log.getErr()).doesNotContain("@WithLock");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#v + 1 + ':' + #v + 1",
                "'a+''b'+#v*2+ -#v + +#v",
                "#v - 1 + 2 - 3 + ':' + (#v + 1L) % 4",
                "#v + 1 > 7 ? 'big:' + #v : 'small:' + #v",
                "{1, 2}.?[#this + #v > 8].![#this + ':' + #v][0] + ('é' + #v).length()"
            })
    void checksOnJoinsDoNotChangeWhatAnExpressionMeans(String expression) {
        assertThat(keys(expression, 7)).containsExactly(bySpel(expression, 7));
    }

    @Test
    void collectionJoinedToTextKeepsItsKeyAndShowsTheProjectionOnce(CapturedOutput log) {
        assertThat(keys("'sku:' + #v", List.of(1, 2), List.of(1))).containsExactly("sku:1,2", "sku:1");
        assertThat(log.getErr()).containsOnlyOnce("write #v.!['sku:' + #this]");
        assertThat(keys("#v.!['sku:' + #this]", List.of(1, 2))).containsExactly("sku:1", "sku:2");
    }

    static Stream<Arguments> differBetweenInstances() {
        return Stream.of(
                Arguments.of("'k:' + #v", proxy(new Wallet()), "no toString()"),
                Arguments.of("#v", proxy(new WalletWithClassHash()), "no toString()"),
                Arguments.of("'k:' + #v", new Box(new Wallet()), "no toString()"),
                Arguments.of("'k:' + #v", new Box(new byte[] {1}), "no toString()"),
                Arguments.of("'k:' + #v", new Box((Runnable) () -> {}), "no toString()"),
                Arguments.of("'k:' + #v", List.of(new Wallet()), "no toString()"),
                Arguments.of("'k:' + #v", Optional.of(new Wallet()), "no toString()"),
                Arguments.of("'k:' + #v.toString()", new Wallet(), "no toString()"),
                Arguments.of("'k:' + #v.hashCode()", Colour.BLUE, "hashCode()"),
                Arguments.of("'k:' + #v", Set.of("a", "b", "c"), "#v.!['k:' + #this]"),
                Arguments.of("#v", new Box(Map.of("a", 1, "b", 2)), "order differs"),
                Arguments.of("'k:' + #v", new HashSet<>(List.of(Colour.values())), "order differs"));
    }

    @ParameterizedTest
    @MethodSource("differBetweenInstances")
    void textThatDiffersBetweenInstancesIsRefused(String expression, Object value, String reason) {
        assertThatThrownBy(() -> keys(expression, value))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("Service.run", expression, reason);
    }

    static Stream<Arguments> haveSeveralSpellings() {
        return Stream.of(
                Arguments.of("'k:' + #v", new BigDecimal("1.0"), "1.0 and 1.00"),
                Arguments.of("#v", new Box(new BigDecimal("1.0")), "1.0 and 1.00"),
                Arguments.of("'k:' + #v", 1.0, "whole number"),
                Arguments.of("'k:' + #v", Date.from(Instant.EPOCH), "time zone"),
                Arguments.of("'k:' + #v", OffsetDateTime.parse("2030-01-01T00:00+01:00"), "toInstant()"),
                Arguments.of("'k:' + #v", Optional.of(1), "Use get()"),
                Arguments.of("'k:' + #v", Colour.RED, "Use name()"),
                Arguments.of("'k:' + #v", new Box(new HashSet<>(List.of(1, 2))), "how it was filled"),
                Arguments.of("'k:' + #v", new Box(new WalletWithId()), "hash code"),
                Arguments.of("'k:#v'", 1, "inside its quotes"));
    }

    @ParameterizedTest
    @MethodSource("haveSeveralSpellings")
    void textThatMayDifferKeepsItsKeyWithOneWarning(
            String expression, Object value, String advice, CapturedOutput log) {
        assertThat(keys(expression, value, value)).hasSize(2).containsOnly(bySpel(expression, value));
        assertThat(log.getErr()).containsOnlyOnce("@WithLock on Service.run").contains(advice);
    }

    @Test
    void nestedCollectionAndBytesAreWarnedOf(CapturedOutput log) {
        assertThat(keys("{#v, 'a'}", List.of(1, 2))).containsExactly("[1, 2]", "a");
        assertThat(keys("#v", (Object) new byte[] {1, 2})).containsExactly("1", "2");
        assertThat(log.getErr()).contains("collection inside a collection", "a key for each");
    }
}
