package dev.holdfast.lock.spring;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.Aware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/** Knows which methods the container calls on a bean itself, and not on its proxy. */
final class ContainerCalls {
    private static final List<String> LIFE_AND_INJECTION = List.of(
            "jakarta.annotation.PostConstruct",
            "jakarta.annotation.PreDestroy",
            "jakarta.annotation.Resource",
            "jakarta.inject.Inject",
            "jakarta.persistence.PersistenceContext",
            "jakarta.persistence.PersistenceUnit",
            "javax.annotation.PostConstruct",
            "javax.annotation.PreDestroy",
            "javax.annotation.Resource",
            "javax.inject.Inject",
            "org.springframework.beans.factory.annotation.Autowired",
            "org.springframework.beans.factory.annotation.Value");

    /** The listener annotations of Kafka, JMS, AMQP and Pulsar are all composed from {@code MessageMapping}. */
    private static final List<String> REGISTERED_BY_POST_PROCESSORS = List.of(
            "org.springframework.scheduling.annotation.Scheduled",
            "org.springframework.scheduling.annotation.Schedules",
            "org.springframework.messaging.handler.annotation.MessageMapping");

    private ContainerCalls() {}

    /** Returns whether the method is there for the container alone, so that an annotation on its class leaves it out. */
    static boolean isPlumbing(Method method, Class<?> type) {
        return isCallback(method, type)
                || Stream.of(SmartLifecycle.class, Ordered.class, AutoCloseable.class)
                        .anyMatch(role -> implementsMethod(method, type, role));
    }

    /** Returns whether the container calls the method before the bean has its proxy, or after. */
    static boolean isCallback(Method method, Class<?> type) {
        return hasAny(method, LIFE_AND_INJECTION)
                || ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                        .flatMap(role -> Arrays.stream(role.getMethods()))
                        .map(Method::getDeclaringClass)
                        .filter(role -> role == InitializingBean.class
                                || role == DisposableBean.class
                                || (Aware.class.isAssignableFrom(role)
                                        && role.getName().startsWith("org.springframework.")
                                        && role.getSimpleName().endsWith("Aware")))
                        .anyMatch(role -> implementsMethod(method, type, role));
    }

    /** Returns whether {@code definition} makes the method its init or destroy method, by name or by default. */
    static boolean isNamedBy(BeanDefinition definition, Method method, Class<?> type) {
        if (!(definition instanceof AbstractBeanDefinition named) || method.getParameterCount() > 0) {
            return false;
        }
        String[] destroy = named.getDestroyMethodNames();
        if (contains(named.getInitMethodNames(), method.getName())) {
            return true;
        }
        if (definition.isPrototype()) {
            return false; // the container never destroys one
        }
        boolean infers = contains(destroy, AbstractBeanDefinition.INFER_METHOD);
        if (!DisposableBean.class.isAssignableFrom(type)
                && (infers || (destroy == null && AutoCloseable.class.isAssignableFrom(type)))) {
            String inferred = ClassUtils.hasMethod(type, "close") ? "close" : "shutdown";
            return method.getName().equals(inferred) && ClassUtils.hasMethod(type, inferred);
        }
        return contains(destroy, method.getName());
    }

    /** Returns whether a post-processor keeps the object that it was shown, to call the method on later. */
    static boolean isRegisteredWithItsBean(Method method) {
        return hasAny(method, REGISTERED_BY_POST_PROCESSORS);
    }

    static boolean isJobOrListener(Method method) {
        return isRegisteredWithItsBean(method)
                || hasAny(method, List.of("org.springframework.context.event.EventListener"));
    }

    private static boolean implementsMethod(Method method, Class<?> type, Class<?> role) {
        Method declared = ClassUtils.getMethodIfAvailable(role, method.getName(), method.getParameterTypes());
        return declared != null && declared.getDeclaringClass().isAssignableFrom(type);
    }

    private static boolean hasAny(Method method, List<String> annotations) {
        return annotations.stream().anyMatch(MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY)::isPresent);
    }

    private static boolean contains(String @Nullable [] names, String name) {
        return names != null && Arrays.asList(names).contains(name);
    }
}
