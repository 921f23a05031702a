package dev.holdfast.lock.spring;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Makes the health indicator on Boot 3. Boot 4 moved the health types, and both generations cannot be on one compile class
 * path, so this one is reached by reflection.
 */
final class Boot3Health implements FactoryBean<Object> {
    static final String INDICATOR = "org.springframework.boot.actuate.health.HealthIndicator";
    static final String BUILDER = "org.springframework.boot.actuate.health.Health$Builder";

    private final ClassLoader loader = Boot3Health.class.getClassLoader();
    private final Supplier<StoreHealth> health;

    Boot3Health(Supplier<StoreHealth> health) {
        this.health = health;
    }

    @Override
    public Class<?> getObjectType() {
        return ClassUtils.resolveClassName(INDICATOR, loader);
    }

    @Override
    public Object getObject() {
        return Proxy.newProxyInstance(loader, new Class<?>[] {getObjectType()}, (proxy, method, arguments) -> {
            if (method.isDefault()) {
                return InvocationHandler.invokeDefault(proxy, method, arguments);
            }
            return ReflectionUtils.isObjectMethod(method) ? method.invoke(this, arguments) : convert(health.get());
        });
    }

    private Object convert(StoreHealth found) throws ReflectiveOperationException {
        Class<?> type = Class.forName(BUILDER, true, loader);
        Object builder = type.getConstructor().newInstance();
        type.getMethod("status", String.class).invoke(builder, found.status());
        type.getMethod("withDetails", Map.class).invoke(builder, found.details());
        return type.getMethod("build").invoke(builder);
    }
}
