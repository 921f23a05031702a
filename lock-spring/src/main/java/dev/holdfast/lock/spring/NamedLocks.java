package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spi.LockBackend;
import java.util.ArrayList;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Defines a lock bean and its backend for each name under {@code holdfast.locks}. They are not default candidates, so only
 * who names one gets it.
 */
final class NamedLocks implements ImportBeanDefinitionRegistrar {
    private final Environment environment;

    NamedLocks(Environment environment) {
        this.environment = environment;
    }

    @Override
    public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
        HoldfastProperties properties = SettingsCheck.bindStrictly(environment, new ArrayList<>());
        for (String name : properties.locks().keySet()) {
            if (registry.isBeanNameInUse(name)) {
                throw new IllegalStateException("holdfast.locks." + name + " would replace the bean of that name");
            }
            RootBeanDefinition lock = definition(DistributedLock.class, "lock", name);
            if (properties.backend() != Backend.FAKE) {
                registry.registerBeanDefinition(backendName(name), definition(LockBackend.class, "backend", name));
                lock.setDependsOn(backendName(name));
            }
            registry.registerBeanDefinition(name, lock);
        }
    }

    static LockBackend backend(String name, HoldfastProperties properties, ApplicationContext context) {
        return LockFactory.backend(LockSettings.ofNamed(name, properties, context.getEnvironment()), context);
    }

    static DistributedLock lock(String name, HoldfastProperties properties, ApplicationContext context) {
        LockSettings settings = LockSettings.ofNamed(name, properties, context.getEnvironment());
        return properties.backend() == Backend.FAKE
                ? FakeConfiguration.named(settings, context)
                : LockFactory.lock(settings, context.getBean(backendName(name), LockBackend.class), context);
    }

    private static String backendName(String lock) {
        return LockConfiguration.BACKEND_BEAN + '.' + lock;
    }

    private static RootBeanDefinition definition(Class<?> type, String method, String name) {
        RootBeanDefinition definition = new RootBeanDefinition(NamedLocks.class);
        definition.setTargetType(type);
        definition.setUniqueFactoryMethodName(method);
        definition.getConstructorArgumentValues().addIndexedArgumentValue(0, name);
        definition.setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        definition.setDestroyMethodName(AbstractBeanDefinition.INFER_METHOD);
        definition.setDefaultCandidate(false);
        definition.setLazyInit(false);
        return definition;
    }
}
