package dev.holdfast.lock.spring;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds each {@link WithLock} and {@link OncePerTick} that applies to a method, wherever it stands. */
final class LockAnnotations {
    private static final ClassValue<List<WithLock>> ON_CLASS = new ClassValue<>() {
        @Override
        protected List<WithLock> computeValue(Class<?> type) {
            return nearest(type);
        }
    };

    private static final ClassValue<List<Method>> LOCKED = new ClassValue<>() {
        @Override
        protected List<Method> computeValue(Class<?> type) {
            List<Method> methods = new ArrayList<>();
            if (AnnotationUtils.isCandidateClass(type, WithLock.class)) {
                Class<?>[] sources = Proxy.isProxyClass(type) ? type.getInterfaces() : new Class<?>[] {type};
                for (Class<?> source : sources) {
                    ReflectionUtils.doWithMethods(source, methods::add, ReflectionUtils.USER_DECLARED_METHODS);
                }
            }
            return methods.stream()
                    .filter(method -> apply(method, type))
                    .map(method -> specific(method, type))
                    .distinct()
                    .toList();
        }
    };

    private LockAnnotations() {}

    /** Returns the method's own annotations, and then those of its class. */
    static List<WithLock> of(Method method, Class<?> targetClass) {
        Class<?> type = ClassUtils.getUserClass(targetClass);
        Method specific = specific(method, type);
        List<WithLock> own = onMethod(specific);
        List<WithLock> shared = ON_CLASS.get(type);
        return shared.isEmpty() || !isBusinessMethod(specific, type)
                ? own
                : Stream.concat(own.stream(), shared.stream()).distinct().toList();
    }

    /** Returns whether a call of the method takes any lock. */
    static boolean apply(Method method, Class<?> targetClass) {
        return !of(method, targetClass).isEmpty()
                || tickOf(specific(method, ClassUtils.getUserClass(targetClass))) != null;
    }

    /** Returns whether it has an annotation of its own, and not just its class's. */
    static boolean areOn(Method method) {
        return !onMethod(method).isEmpty() || tickOf(method) != null;
    }

    static @Nullable OncePerTick tickOf(Method method) {
        return AnnotatedElementUtils.findMergedAnnotation(method, OncePerTick.class);
    }

    /** Returns how a message about the method begins. */
    static String subject(Method method) {
        return (tickOf(method) == null ? "@WithLock on " : "@OncePerTick on ") + LockedMethod.nameOf(method);
    }

    private static List<WithLock> onMethod(Method method) {
        return nearest(method);
    }

    /** Returns the class behind {@code bean}, unless the annotations are on interfaces that only a proxy implements. */
    static Class<?> classOf(Object bean) {
        Class<?> type = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
        return Proxy.isProxyClass(bean.getClass()) && lockedMethods(type).isEmpty() ? bean.getClass() : type;
    }

    static List<Method> lockedMethods(Class<?> type) {
        return LOCKED.get(ClassUtils.getUserClass(type));
    }

    /** Returns the methods that look like ways into the bean, but that its class's annotation skips as not public. */
    static List<Method> skippedMethods(Class<?> type) {
        if (!AnnotationUtils.isCandidateClass(type, WithLock.class)
                || ON_CLASS.get(type).isEmpty()) {
            return List.of();
        }
        var transactions = new AnnotationTransactionAttributeSource(false);
        return Stream.of(ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS))
                .filter(method -> (method.getModifiers() & (Modifier.PUBLIC | Modifier.STATIC)) == 0
                        && !ContainerCalls.isPlumbing(method, type)
                        && !apply(method, type))
                .filter(method -> ContainerCalls.isJobOrListener(method)
                        || (!Modifier.isPrivate(method.getModifiers())
                                && transactions.getTransactionAttribute(method, type) != null))
                .toList();
    }

    /** Returns the method that has the code, or the interface's where a proxy stands for the code. */
    static Method specific(Method method, Class<?> type) {
        return Proxy.isProxyClass(type) ? method : AopUtils.getMostSpecificMethod(method, type);
    }

    private static boolean isBusinessMethod(Method method, Class<?> type) {
        return Modifier.isPublic(method.getModifiers())
                && !Modifier.isStatic(method.getModifiers())
                && !ReflectionUtils.isObjectMethod(method)
                && !ContainerCalls.isPlumbing(method, type);
    }

    /** An override or a subclass replaces what it inherits. Two interfaces that know nothing of each other both count. */
    private static List<WithLock> nearest(AnnotatedElement element) {
        List<MergedAnnotation<WithLock>> all = MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY).stream(
                        WithLock.class)
                .toList();
        return all.stream()
                .filter(one -> all.stream()
                        .noneMatch(other ->
                                owner(other) != owner(one) && owner(one).isAssignableFrom(owner(other))))
                .map(MergedAnnotation::synthesize)
                .distinct()
                .toList();
    }

    private static Class<?> owner(MergedAnnotation<?> annotation) {
        Object source = annotation.getSource();
        return source instanceof Method method
                ? method.getDeclaringClass()
                : source instanceof Class<?> type ? type : Object.class;
    }
}
