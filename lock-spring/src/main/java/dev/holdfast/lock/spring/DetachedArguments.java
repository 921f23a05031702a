package dev.holdfast.lock.spring;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Persistence;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Warns of an entity argument that was read before the lock, and that no open persistence context can refresh. */
final class DetachedArguments {
    private static final Logger LOG = LoggerFactory.getLogger(DetachedArguments.class);
    /** A sample, since every call pays for it. */
    private static final int ELEMENTS_CHECKED = 16;

    /** The nearest entity class, which for a proxy is a superclass. */
    private static final ClassValue<Optional<Class<?>>> ENTITY = new ClassValue<>() {
        @Override
        protected Optional<Class<?>> computeValue(Class<?> type) {
            if (type.isAnnotationPresent(Entity.class)) {
                return Optional.of(type);
            }
            Class<?> parent = type.getSuperclass();
            return parent == null ? Optional.empty() : get(parent);
        }
    };

    private final ListableBeanFactory beans;

    DetachedArguments(ListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Goes by the values, since the declared type may be an interface, a mapped superclass or a type variable. */
    void check(@Nullable Object[] arguments, Warnings warnings) {
        for (Object argument : arguments) {
            try {
                if (argument instanceof Object[] array) {
                    checkSome(Arrays.asList(array).iterator(), warnings);
                } else if (argument instanceof Collection<?> elements) {
                    if (Persistence.getPersistenceUtil().isLoaded(elements)) {
                        checkSome(elements.iterator(), warnings);
                    }
                } else {
                    checkOne(argument, warnings);
                }
            } catch (RuntimeException e) { // as from a view of a lazy collection, which the method may never read
                LOG.debug("{}: cannot tell whether an argument is detached", warnings, e);
            }
        }
    }

    private void checkSome(Iterator<?> elements, Warnings warnings) {
        for (int i = 0; i < ELEMENTS_CHECKED && elements.hasNext(); i++) {
            checkOne(elements.next(), warnings);
        }
    }

    private void checkOne(@Nullable Object value, Warnings warnings) {
        if (value == null) {
            return;
        }
        Class<?> type = ENTITY.get(value.getClass()).orElse(null);
        if (type != null
                && beans.getBeanProvider(EntityManagerFactory.class).stream()
                        .anyMatch(factory -> isDetached(value, type, factory))) {
            warnings.warn("it was passed a detached " + type.getSimpleName() + ". If that was read before the lock, it"
                    + " may be stale, and to save it loses updates. Pass its id, and load it in the method");
        }
    }

    /** Asks for the id first: that refuses what is no entity, and unlike the session spoils no transaction by it. */
    private static boolean isDetached(Object entity, Class<?> type, EntityManagerFactory factory) {
        if (factory.getMetamodel().getEntities().stream().noneMatch(known -> known.getJavaType() == type)
                || factory.getPersistenceUnitUtil().getIdentifier(entity) == null) {
            return false;
        }
        return !(TransactionSynchronizationManager.getResource(factory) instanceof EntityManagerHolder open
                && open.getEntityManager().contains(entity));
    }
}
