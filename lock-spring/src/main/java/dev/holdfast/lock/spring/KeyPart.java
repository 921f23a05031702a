package dev.holdfast.lock.spring;

import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.chrono.ChronoZonedDateTime;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ReflectionUtils;

/**
 * Judges a value that goes into a key: does the same value give the same text, on every instance and at every call?
 *
 * <p>Text that differs between processes excludes nobody, and is refused. Text that only may differ works for somebody,
 * and to spell it anew would part old instances from new ones, so it gets a warning.
 */
final class KeyPart {
    private static final int DEPTH = 4;

    private KeyPart() {}

    /**
     * What is wrong with a value.
     *
     * @param what goes after "is", and has nothing of the value in it but its type
     * @param fatal whether the key could never have worked
     */
    record Flaw(String what, boolean fatal) {}

    /** Returns the worst flaw of {@code value}, or null. */
    static @Nullable Flaw flaw(@Nullable Object value) {
        if (value == null) {
            return new Flaw("null", true);
        }
        if (value instanceof String || value instanceof Long || value instanceof Integer || value instanceof UUID) {
            return null;
        }
        String text = value.toString();
        List<Flaw> flaws = Stream.concat(
                        Stream.ofNullable(value instanceof CharSequence ? null : IdentityHashes.of(value, text)),
                        shown(value, text, DEPTH).map(KeyPart::spelling).filter(Objects::nonNull))
                .toList();
        return flaws.stream().filter(Flaw::fatal).findFirst().orElse(flaws.isEmpty() ? null : flaws.get(0));
    }

    /** Returns the value, and those inside it whose text is part of its own. */
    private static Stream<Object> shown(Object value, String text, int depth) {
        return Stream.concat(
                Stream.of(value),
                (depth == 0 ? Stream.empty() : contents(value))
                        .filter(inner -> inner != null && text.contains(String.valueOf(inner)))
                        .flatMap(inner -> shown(inner, text, depth - 1)));
    }

    private static Stream<?> contents(Object value) {
        if (value instanceof Collection<?> elements) {
            return elements.stream();
        } else if (value instanceof Map<?, ?> map) {
            return Stream.concat(map.keySet().stream(), map.values().stream());
        } else if (value instanceof Optional<?> optional) {
            return optional.stream();
        } else if (value instanceof Record
                && value.toString().startsWith(value.getClass().getSimpleName() + '[')) {
            return Arrays.stream(value.getClass().getRecordComponents())
                    .map(RecordComponent::getAccessor)
                    .filter(accessor -> accessor.trySetAccessible())
                    .map(accessor -> ReflectionUtils.invokeMethod(accessor, value));
        }
        return Stream.empty();
    }

    private static @Nullable Flaw spelling(Object value) {
        if (value instanceof Set<?> set) {
            return order(value, set);
        } else if (value instanceof Map<?, ?> map) {
            return order(value, map.keySet());
        } else if (value instanceof BigDecimal) {
            return doubt(
                    value, "has several spellings, such as 1.0 and 1.00. Use stripTrailingZeros().toPlainString()");
        } else if (value instanceof Double || value instanceof Float) {
            return doubt(value, "is spelt 1.0 where a whole number is spelt 1, and differently by some JDKs");
        } else if (value instanceof Date || value instanceof Calendar) {
            return doubt(value, "is spelt by the instance's time zone. Use an Instant or a LocalDate");
        } else if (value instanceof OffsetDateTime
                || value instanceof OffsetTime
                || value instanceof ChronoZonedDateTime) {
            return doubt(value, "spells one moment differently in each zone. Use toInstant()");
        } else if (value instanceof InetAddress || value instanceof InetSocketAddress) {
            return doubt(value, "is spelt with a host name only once that was looked up. Use the address's text");
        } else if (value instanceof Optional) {
            return doubt(value, "is spelt differently by Spring 6 and 7, and may be empty. Use get()");
        } else if (value instanceof Enum<?> constant && !constant.name().equals(constant.toString())) {
            return doubt(value, "is spelt by name() after a +, and by toString() elsewhere. Use name()");
        } else if (MergedAnnotations.from(value.getClass(), SearchStrategy.SUPERCLASS)
                .isPresent("jakarta.persistence.Entity")) {
            return doubt(value, "is an entity, and so may be spelt with state that changes. Use its id");
        }
        return null;
    }

    private static @Nullable Flaw order(Object value, Set<?> elements) {
        if (elements.size() < 2
                || value instanceof SortedSet
                || value instanceof SortedMap
                || value instanceof EnumSet
                || value instanceof EnumMap) {
            return null;
        }
        Class<?> type = value.getClass();
        boolean shuffled = type.getName().startsWith("java.util.ImmutableCollections$")
                || ((type == HashSet.class || type == HashMap.class)
                        && elements.stream().anyMatch(Enum.class::isInstance));
        return shuffled
                ? new Flaw("made of a set or map whose order differs in every process. Sort it", true)
                : new Flaw("made of a set or map whose order depends on how it was filled. Sort it", false);
    }

    private static Flaw doubt(Object value, String which) {
        return new Flaw("made of a " + value.getClass().getName() + ", which " + which, false);
    }
}
