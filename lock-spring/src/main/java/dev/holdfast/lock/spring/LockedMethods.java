package dev.holdfast.lock.spring;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.util.ClassUtils;

/** The {@link WithLock} and {@link OncePerTick} methods that have been parsed. */
final class LockedMethods {
    private final ConfigurableListableBeanFactory beans;
    private final LockBeans locks;
    private final Jobs jobs;
    private final Duration defaultTimeout;
    /** By the method as it is called, which may be an interface's. */
    private final Map<MethodClassKey, LockedMethod> called = new ConcurrentHashMap<>();
    /** By the method that has the code, so that each is parsed, and warned of, once. */
    private final Map<MethodClassKey, LockedMethod> parsed = new ConcurrentHashMap<>();

    LockedMethods(ConfigurableListableBeanFactory beans, Jobs jobs, Duration defaultTimeout) {
        this.jobs = jobs;
        this.beans = beans;
        this.locks = new LockBeans(beans);
        this.defaultTimeout = defaultTimeout;
    }

    LockedMethod get(MethodInvocation invocation) {
        Object target = Objects.requireNonNull(invocation.getThis());
        Class<?> type = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(target));
        boolean onlyOnInterface = Proxy.isProxyClass(target.getClass()) // as a repository is
                && !LockAnnotations.apply(invocation.getMethod(), type);
        return get(invocation.getMethod(), onlyOnInterface ? target.getClass() : type);
    }

    /** Throws {@link IllegalStateException} for whatever can be known to be wrong without the lock. */
    LockedMethod get(Method method, Class<?> type) {
        return called.computeIfAbsent(new MethodClassKey(method, type), key -> {
            Method specific = LockAnnotations.specific(method, type);
            return parsed.computeIfAbsent(new MethodClassKey(specific, type), same -> parse(specific, type));
        });
    }

    private LockedMethod parse(Method method, Class<?> type) {
        try {
            return new LockedMethod(method, type, beans, locks, jobs, defaultTimeout);
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException(LockAnnotations.subject(method) + ": " + e.getMessage(), e);
        }
    }

    /** Checks the methods so far against their locks. That of a bean which is made later is checked at its first call. */
    void checkLocks() {
        List<LockedMethod> methods = parsed.values().stream()
                .sorted(Comparator.comparing(LockedMethod::name))
                .toList();
        methods.forEach(LockedMethod::templates);
    }
}
