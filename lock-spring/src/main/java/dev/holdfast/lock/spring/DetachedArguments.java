package dev.holdfast.lock.spring;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Warns of an entity argument that was read before the lock, and that no open persistence context can refresh. */
final class DetachedArguments {
    private final List<Integer> entityParameters;
    private final Class<?>[] types;
    private final ListableBeanFactory beans;

    DetachedArguments(Method method, ListableBeanFactory beans) {
        this.types = method.getParameterTypes();
        this.entityParameters = IntStream.range(0, types.length)
                .filter(i -> types[i].isAnnotationPresent(Entity.class))
                .boxed()
                .toList();
        this.beans = beans;
    }

    void check(@Nullable Object[] arguments, Warnings warnings) {
        for (int i : entityParameters) {
            Object entity = arguments[i];
            if (entity != null
                    && beans.getBeanProvider(EntityManagerFactory.class).stream()
                            .anyMatch(factory -> isDetached(entity, types[i], factory))) {
                warnings.warn(
                        "it was passed a detached " + types[i].getSimpleName() + ". If that was read before the"
                                + " lock, it may be stale, and to save it loses updates. Pass its id, and load it in the method");
            }
        }
    }

    private static boolean isDetached(Object entity, Class<?> type, EntityManagerFactory factory) {
        if (factory.getMetamodel().getEntities().stream().noneMatch(known -> known.getJavaType() == type)) {
            return false;
        }
        boolean managed = TransactionSynchronizationManager.getResource(factory) instanceof EntityManagerHolder open
                && open.getEntityManager().contains(entity);
        return !managed && factory.getPersistenceUnitUtil().getIdentifier(entity) != null;
    }
}
