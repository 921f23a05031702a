package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.convert.DurationStyle;

/** One {@link WithLock} that has been parsed and checked against its method. */
final class LockTerms {
    private final WithLock annotation;
    private final ReturnKind returns;
    private final String lock;
    private final List<KeyExpression> keys;
    private final Duration timeout;
    private final @Nullable Duration atMost;
    private final @Nullable Duration atLeast;
    private final LockRequest sample;

    /** Throws {@link IllegalArgumentException} for whatever can be known to be wrong before a call. */
    LockTerms(
            WithLock annotation,
            Method method,
            ConfigurableBeanFactory beans,
            Duration defaultTimeout,
            Warnings warnings) {
        UnaryOperator<String> resolve = text -> Objects.requireNonNullElse(beans.resolveEmbeddedValue(text), "");
        this.annotation = annotation;
        this.returns = ReturnKind.of(method);
        this.lock = resolve.apply(annotation.lock()).strip();
        this.keys = Arrays.stream(annotation.key())
                .map(key -> new KeyExpression(resolve.apply(key), method, beans, warnings))
                .toList();
        this.timeout = Objects.requireNonNullElse(
                duration("timeout", resolve.apply(annotation.timeout())),
                annotation.skipIfHeld() ? Duration.ZERO : defaultTimeout);
        this.atMost = duration("holdAtMost", resolve.apply(annotation.holdAtMost()));
        this.atLeast = duration("holdAtLeast", resolve.apply(annotation.holdAtLeast()));

        if (annotation.skipIfHeld() && !returns.canBeSkipped(method)) {
            throw new IllegalArgumentException(
                    "with skipIfHeld it must return void or Unit, an Optional, a Mono, a Flux, a Flow or a"
                            + " future of Void, but it returns "
                            + method.getReturnType().getSimpleName());
        }
        if (annotation.mode() == LockMode.SHARED && annotation.permits() != 0) {
            throw new IllegalArgumentException("mode is SHARED, which has no limit, but permits is given");
        }
        if (annotation.mode() == LockMode.PERMIT ? annotation.permits() < 1 : annotation.permits() < 0) {
            throw new IllegalArgumentException("permits is " + annotation.permits() + ", but must be at least 1");
        }
        if (Arrays.stream(annotation.key()).anyMatch(key -> key.contains("${random."))) {
            warnings.warn("its key has a random placeholder, so it excludes no other instance");
        }
        // Lets the API judge the limits and the number of keys.
        this.sample =
                request(IntStream.range(0, keys.size()).mapToObj(i -> "key" + i).toList());
    }

    /** Returns the template of this annotation's lock, once that has said that it can serve these terms. */
    LockTemplate template(LockBeans locks) {
        LockTemplate template = locks.template(lock);
        template.lock().checkSupported(sample);
        return template;
    }

    LockCall.Part partWith(LockTemplate template, @Nullable Object[] arguments) {
        List<String> values =
                keys.stream().flatMap(key -> key.evaluate(arguments).stream()).toList();
        return new LockCall.Part(template, request(values), timeout, annotation.skipIfHeld());
    }

    private LockRequest request(List<String> values) {
        LockRequest request;
        if (annotation.mode() == LockMode.EXCLUSIVE && annotation.permits() == 0) {
            request = LockRequest.allOf(values);
        } else if (values.size() != 1) {
            throw new IllegalArgumentException("a shared or permit hold takes one key, but got " + values.size());
        } else if (annotation.mode() == LockMode.SHARED) {
            request = LockRequest.shared(values.get(0));
        } else {
            request = LockRequest.permit(values.get(0), annotation.permits());
        }
        if (atMost != null) {
            request = request.holdAtMost(atMost);
        }
        if (atLeast != null) {
            request = request.holdAtLeast(atLeast);
        }
        // A hold that outlives the call must not let the thread's next, unrelated call walk in.
        return annotation.reentrant() && returns == ReturnKind.VALUE ? request : request.nonReentrant();
    }

    static @Nullable Duration duration(String attribute, String written) {
        String text = written.strip();
        if (text.isEmpty()) {
            return null;
        }
        String problem = attribute + " is \"" + written
                + "\", but must be a duration of at least 0 with a unit, such as 3s or PT3S";
        Duration duration;
        try {
            duration = DurationStyle.detectAndParse(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(problem, e);
        }
        // Boot would read "3" as milliseconds, which is rarely what was meant.
        if (duration.isNegative() || (!duration.isZero() && Character.isDigit(text.charAt(text.length() - 1)))) {
            throw new IllegalArgumentException(problem);
        }
        return duration;
    }
}
