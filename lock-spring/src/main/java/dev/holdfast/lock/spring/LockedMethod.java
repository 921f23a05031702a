package dev.holdfast.lock.spring;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;

/** A method with all the {@link WithLock} annotations that apply to it, and its {@link OncePerTick} if it has one. */
final class LockedMethod {
    private final String name;
    private final ReturnKind returns;
    private final Warnings warnings;
    private final List<LockTerms> terms;
    private final LockBeans locks;
    private final boolean joinsTransaction;
    private final @Nullable DetachedArguments detached;
    private final @Nullable TickRunner ticks;
    private final FailedRuns failedRuns = new FailedRuns();
    /** One for each of the terms. A race finds the same ones twice. */
    private volatile @Nullable List<LockTemplate> templates;

    /** Throws {@link IllegalArgumentException} for whatever can be known to be wrong without the lock. */
    LockedMethod(
            Method method,
            Class<?> type,
            ConfigurableListableBeanFactory beans,
            LockBeans locks,
            Jobs jobs,
            Duration defaultTimeout) {
        this.name = nameOf(method);
        this.returns = ReturnKind.of(method);
        this.warnings = new Warnings(LockAnnotations.subject(method));
        this.terms = LockAnnotations.of(method, type).stream()
                .map(annotation -> new LockTerms(annotation, method, beans, defaultTimeout, warnings))
                .toList();
        this.locks = locks;
        this.detached = EarlierReads.JPA ? new DetachedArguments(beans) : null;
        this.joinsTransaction = joinsTransaction(method, type);

        int modifiers = method.getModifiers();
        if ((modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0) {
            throw new IllegalArgumentException("it is private, static or final, so no proxy could lock it");
        }
        if ((modifiers & (Modifier.PUBLIC | Modifier.PROTECTED)) == 0
                && !method.getDeclaringClass().getPackageName().equals(type.getPackageName())) {
            throw new IllegalArgumentException("it is package-private, and " + type.getSimpleName()
                    + " is in another package, so no proxy could lock it");
        }
        ResolvableType result = ResolvableType.forMethodReturnType(method, type);
        if (ReturnKind.wrapsDeferred(result, 3)) {
            warnings.warn("it returns " + result + ". Work that is still running inside that result is not locked");
        }
        OncePerTick once = LockAnnotations.tickOf(method);
        if (once != null && LockAnnotations.of(method, type).stream().anyMatch(WithLock::skipIfHeld)) {
            throw new IllegalArgumentException(
                    "a @WithLock on it or its class has skipIfHeld, so a tick that was skipped would count as a success");
        }
        this.ticks = once == null ? null : jobs.add(new TickedMethod(once, method, beans, locks), type);
    }

    static String nameOf(Method method) {
        return method.getDeclaringClass().getSimpleName() + '.' + method.getName();
    }

    private static boolean joinsTransaction(Method method, Class<?> type) {
        TransactionDefinition own =
                new AnnotationTransactionAttributeSource(false).getTransactionAttribute(method, type);
        return own == null
                || (own.getPropagationBehavior() != TransactionDefinition.PROPAGATION_REQUIRES_NEW
                        && own.getPropagationBehavior() != TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
    }

    String name() {
        return name;
    }

    ReturnKind returns() {
        return returns;
    }

    Warnings warnings() {
        return warnings;
    }

    @Nullable
    TickRunner ticks() {
        return ticks;
    }

    boolean hasKeys() {
        return !terms.isEmpty();
    }

    FailedRuns failedRuns() {
        return failedRuns;
    }

    /** Throws {@link IllegalStateException} if a lock is missing, or cannot do what the annotation asks. */
    List<LockTemplate> templates() {
        List<LockTemplate> found = templates;
        if (found == null) {
            try {
                found = terms.stream().map(each -> each.template(locks)).toList();
                if (ticks != null) {
                    ticks.method.job();
                }
            } catch (IllegalArgumentException | UnsupportedOperationException e) {
                throw new IllegalStateException(warnings + ": " + e.getMessage(), e);
            }
            templates = found;
        }
        return found;
    }

    LockCall callWith(@Nullable Object[] arguments) {
        List<LockTemplate> found = templates();
        try {
            List<LockCall.Part> parts = IntStream.range(0, terms.size())
                    .mapToObj(i -> terms.get(i).partWith(found.get(i), arguments))
                    .toList();
            if (detached != null) {
                detached.check(arguments, warnings);
            }
            return new LockCall(name, parts, joinsTransaction, warnings, Arrays.asList(arguments));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(warnings + ": " + e.getMessage(), e);
        }
    }
}
