package dev.holdfast.lock.spring;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Stops start-up for a {@link WithLock} method that is wrong, or that would run without its proxy and so with no lock.
 *
 * <p>Each bean is checked as it is made. Those that were made before this post-processor, or never passed it, are checked
 * once all singletons are there.
 */
final class ProxyChecks implements BeanPostProcessor, SmartInitializingSingleton {
    /** The beans by which Spring's and Boot's tests replace others with mocks, which have no proxy and need none. */
    private static final List<String> TEST_OVERRIDES =
            List.of("org.springframework.test.context.bean.override.", "org.springframework.boot.test.mock.");

    private final ConfigurableListableBeanFactory beans;
    private final LockedMethods methods;
    private final Set<Class<?>> scanned = ConcurrentHashMap.newKeySet();

    ProxyChecks(ConfigurableListableBeanFactory beans, LockedMethods methods) {
        this.beans = beans;
        this.methods = methods;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        checkMethods(bean, name);
        return bean;
    }

    /** Comes after the proxy creator, which leaves a bean as it is if a dependency cycle has its proxy already. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        checkMethods(bean, name); // the product of a FactoryBean is seen only here
        if (!isLocking(bean)) {
            for (Method method : lockedMethods(bean)) {
                if (ContainerCalls.isRegisteredWithItsBean(method)) {
                    throw refusal(
                            method,
                            "the bean \"" + name
                                    + "\" is in a dependency cycle, so its scheduler or listener would call"
                                    + " it without the proxy. Break the cycle, as with @Lazy at one injection point");
                }
            }
        }
        return bean;
    }

    @Override
    public void afterSingletonsInstantiated() {
        Set<Class<?>> seen = new HashSet<>();
        for (String name : beans.getSingletonNames()) {
            Object bean = beans.getSingleton(name);
            if (bean != null && !(bean instanceof AopInfrastructureBean)) {
                checkMethods(bean, name);
                checkProxy(bean, name);
                if (!seen.add(LockAnnotations.classOf(bean))) {
                    warnOfSharedJobs(bean, name);
                }
            }
        }
        methods.checkLocks();
    }

    private void checkMethods(Object bean, String name) {
        if (bean instanceof AopInfrastructureBean) {
            return; // a scoped proxy, which calls the real bean's
        }
        Class<?> type = LockAnnotations.classOf(bean);
        for (Method method : LockAnnotations.lockedMethods(type)) {
            methods.get(method, type);
            if (LockAnnotations.areOn(method)
                    && (ContainerCalls.isCallback(method, type) || isNamedCallback(method, type, name))) {
                throw refusal(
                        method,
                        "the container calls it without the proxy, as an init, destroy or injection method."
                                + " Use a LockTemplate in it, or call it from a listener for ApplicationReadyEvent or"
                                + " ContextClosedEvent");
            }
        }
        if (!scanned.add(type)) {
            return;
        }
        for (Method method : LockAnnotations.skippedMethods(type)) {
            new Warnings("@WithLock on " + type.getSimpleName())
                    .warn(method.getName() + "() is not public, so the class's annotation skips it and it takes no"
                            + " lock. Make it public, or annotate it");
        }
        if (!LockAnnotations.lockedMethods(type).isEmpty()) {
            for (SelfCalls.Call call : SelfCalls.in(type)) {
                methods.get(call.callee(), type)
                        .warnings()
                        .warn(call.caller() + "() calls it within the same bean, which bypasses the proxy and takes no"
                                + " lock. Call it from another bean, or use a LockTemplate");
            }
        }
    }

    private void warnOfSharedJobs(Object bean, String name) {
        for (Method method : lockedMethods(bean)) {
            if (LockAnnotations.tickOf(method) != null) {
                methods.get(method, LockAnnotations.classOf(bean))
                        .warnings()
                        .warn("the bean \"" + name
                                + "\" is one of several of its class, and only one of them runs each tick."
                                + " For a job for each, use a ScheduledJob");
            }
        }
    }

    private boolean isNamedCallback(Method method, Class<?> type, String name) {
        return beans.containsBeanDefinition(name)
                && !beans.isFactoryBean(name)
                && ContainerCalls.isNamedBy(beans.getMergedBeanDefinition(name), method, type);
    }

    private void checkProxy(Object bean, String name) {
        List<Method> locked = lockedMethods(bean);
        if (locked.isEmpty()) {
            return;
        }
        if (!isLocking(bean)) {
            Method first = locked.get(0);
            String problem =
                    "the bean \"" + name + "\" has no proxy that locks. It was made before the post-processors,"
                            + " because one of them needs it, or was registered ready-made. Inject it there with @Lazy or an"
                            + " ObjectProvider, or use a LockTemplate";
            if (!hasTestOverrides()) {
                throw refusal(first, problem);
            }
            new Warnings(LockAnnotations.subject(first)).warn(problem + ". Ignore this for a mock");
        } else if (AopUtils.isJdkDynamicProxy(bean)) {
            for (Method method : locked) {
                if (LockAnnotations.areOn(method)
                        && Arrays.stream(bean.getClass().getMethods())
                                .noneMatch(exposed -> exposed.getName().equals(method.getName()))) {
                    throw refusal(
                            method,
                            "the proxy of \"" + name + "\" has only the methods of its interfaces."
                                    + " Declare it in one, or set spring.aop.proxy-target-class=true");
                }
            }
        }
    }

    private boolean hasTestOverrides() {
        return Arrays.stream(beans.getSingletonNames())
                .anyMatch(name -> TEST_OVERRIDES.stream().anyMatch(name::startsWith));
    }

    private static List<Method> lockedMethods(Object bean) {
        return bean instanceof AopInfrastructureBean
                ? List.of()
                : LockAnnotations.lockedMethods(LockAnnotations.classOf(bean));
    }

    /** Looks through proxies of proxies. An opaque one cannot be looked into, and is trusted. */
    private static boolean isLocking(@Nullable Object bean) {
        if (!(bean instanceof Advised proxy)) {
            return AopUtils.isAopProxy(bean);
        }
        return Stream.of(proxy.getAdvisors()).anyMatch(advisor -> advisor.getAdvice() instanceof LockInterceptor)
                || !proxy.getTargetSource().isStatic()
                || isLocking(AopProxyUtils.getSingletonTarget(bean));
    }

    private static IllegalStateException refusal(Method method, String reason) {
        return new IllegalStateException(LockAnnotations.subject(method) + ": " + reason);
    }
}
