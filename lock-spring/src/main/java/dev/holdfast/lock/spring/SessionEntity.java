package dev.holdfast.lock.spring;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.hibernate.LockMode;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SelfDirtinessTracker;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.property.access.internal.PropertyAccessStrategyBackRefImpl;
import org.hibernate.spi.NavigablePath;
import org.hibernate.type.BasicType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.hibernate.type.descriptor.java.spi.FormatMapperBasedJavaType;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.OptimisticLockingFailureException;

/**
 * One entity of a {@link SessionRefresh}. Each attribute has three values: as it was read, as the caller has it, and as
 * it is stored. The stored one replaces the caller's, unless the caller has changed it.
 */
final class SessionEntity {
    private final SessionImplementor session;
    private final Object entity;
    private final EntityEntry entry;
    private final EntityPersister persister;
    private final Type[] types;
    private final @Nullable Object[] read;
    private final @Nullable Object[] mine;
    private final BitSet changed = new BitSet();
    private final List<SessionCollection> collections = new ArrayList<>(0);
    private final List<SessionCollection> staleCollections = new ArrayList<>(0);
    private boolean stale;
    private boolean deleted;

    SessionEntity(SessionImplementor session, Object entity, EntityEntry entry) {
        this.session = session;
        this.entity = entity;
        this.entry = entry;
        this.persister = entry.getPersister();
        this.types = persister.getPropertyTypes();
        this.mine = persister.getValues(entity);
        this.read = Objects.requireNonNullElse(entry.getLoadedState(), mine); // a read-only entity keeps none
        for (int i = 0; i < types.length; i++) {
            if (persister.getPropertyNames()[i].equals(NavigablePath.IDENTIFIER_MAPPER_PROPERTY)) {
                mine[i] = PropertyAccessStrategyBackRefImpl.UNKNOWN; // an @IdClass, which is no state
            }
            changed.set(i, isKnown(mine[i]) && !(isKnown(read[i]) && same(i, read[i], mine[i])));
        }
    }

    Object id() {
        return entry.getId();
    }

    void add(SessionCollection collection) {
        collections.add(collection);
    }

    /** Finds out what is stale, from the context that has the fresh copies. */
    void compareWith(PersistenceContext copies, Warnings warnings) {
        Object copy = copies.getEntity(entry.getEntityKey());
        if (copy == null) {
            judgeMissing(warnings);
            return;
        }
        @Nullable Object[] stored = persister.getValues(copy);
        for (int i = 0; i < types.length; i++) {
            if (types[i].isCollectionType() || !isKnown(read[i]) || !isKnown(mine[i])) {
                continue;
            }
            if (!isKnown(stored[i])) {
                stale = true;
            } else if (!same(i, read[i], stored[i])) {
                stale = true;
                checkOverwrite(i, stored[i], warnings);
            }
        }
        for (SessionCollection collection : collections) {
            if (!collection.differsFrom(copies)) {
                continue;
            }
            if (collection.isChanged()) {
                warnings.warn("its caller had changed " + collection + " before the lock, and so had someone else. It"
                        + " sees the caller's elements, which are stale. Make that change under the lock");
            } else {
                stale = true;
                staleCollections.add(collection);
            }
        }
    }

    /** No query finds the row. It was deleted, or a filter hides it, or a restriction does, as after a soft delete. */
    private void judgeMissing(Warnings warnings) {
        boolean exists = persister.getDatabaseSnapshot(id(), session) != null;
        boolean restricted = exists && persister.hasWhereRestrictions(); // a refresh would not find it either
        if (restricted && entry.getLockMode() == LockMode.WRITE) {
            return; // the open transaction wrote the row, and has had it locked since
        }
        stale = true;
        deleted = !exists || restricted;
        if (deleted && (!changed.isEmpty() || collections.stream().anyMatch(SessionCollection::isChanged))) {
            throw conflict("it was deleted", warnings);
        }
        if (restricted) {
            warnings.warn("its caller had read a " + persister.getEntityName() + " that its @SQLRestriction now hides."
                    + " That counts as deleted and is detached, so no change to it is saved. Read it under the lock");
        }
    }

    /** A number was most likely computed from the stale one. Anything else is an assignment, and the last one wins. */
    private void checkOverwrite(int i, @Nullable Object stored, Warnings warnings) {
        String name = persister.getPropertyNames()[i];
        if (persister.isVersioned() && name.equals(persister.getVersionMapping().getPartName()) && !changed.isEmpty()) {
            throw conflict("it has got a newer version", warnings);
        }
        if (changed.get(i) && (mine[i] instanceof Number || types[i].isComponentType())) {
            throw conflict("someone else changed its " + name + " too", warnings);
        }
        if (changed.get(i) && !same(i, mine[i], stored)) {
            warnings.warn("its caller had changed " + persister.getEntityName() + "." + name + " before the lock, and"
                    + " so had someone else. The caller's value replaces theirs. Make that change under the lock");
        }
    }

    void refreshIfStale() {
        if (deleted) {
            alone(() -> session.detach(entity));
            collections.forEach(collection -> collection.evict(session));
        } else if (stale) {
            staleCollections.forEach(collection -> collection.evict(session));
            alone(() -> session.refresh(entity));
        }
    }

    /**
     * Hides the entity's associations from {@code action}, so that it cascades to none and wipes out no change of theirs.
     * A refresh finds the collections that are still in the session, and sets them again.
     */
    private void alone(Runnable action) {
        var hidden = new HiddenAssociations(persister, entity, () -> persister.instantiate(id(), session));
        boolean refilled = false;
        try {
            for (int i = 0; i < types.length; i++) {
                Object value = mine[i];
                if (value != null && isKnown(value) && hasAssociation(types[i])) {
                    hidden.hide(i, value);
                }
            }
            action.run();
            refilled = session.contains(entity);
        } finally {
            if (!refilled) {
                hidden.restore();
            }
        }
    }

    private static boolean hasAssociation(Type type) {
        return type.isAssociationType()
                || (type instanceof ComponentType embeddable
                        && Arrays.stream(embeddable.getSubtypes()).anyMatch(SessionEntity::hasAssociation));
    }

    boolean isStale() {
        return stale;
    }

    /** Puts the caller's changes back. A refresh also overwrites the entities that its query joins. */
    void restoreChanges() {
        changed.stream().forEach(i -> {
            persister.setValue(entity, i, mine[i]);
            if (entity instanceof SelfDirtinessTracker enhanced) {
                enhanced.$$_hibernate_trackChange(persister.getPropertyNames()[i]);
            }
        });
    }

    /**
     * A refresh makes new values, while the work may still have the old. An embeddable that is up to date is put back. A
     * stale one is not overwritten, since it may be a constant that others share.
     */
    void keepReferences(List<?> arguments, Warnings warnings) {
        for (int i = 0; i < types.length; i++) {
            Object old = mine[i];
            if (old == null || !isKnown(old) || changed.get(i)) {
                continue;
            }
            boolean embeddable = types[i] instanceof ComponentType;
            boolean passed = (types[i].isCollectionType() || types[i].isMutable())
                    && arguments.stream().anyMatch(argument -> argument == old);
            Object now = embeddable || passed ? persister.getValue(entity, i) : old;
            if (now == old) {
                continue;
            }
            if (embeddable && same(i, old, now)) {
                persister.setValue(entity, i, old);
            } else if (passed) {
                String name = persister.getEntityName() + "." + persister.getPropertyNames()[i];
                warnings.warn("it was passed " + name + ", which the refresh after the grant replaced. The argument"
                        + " may be stale, and no change to it is saved. Pass the entity or its id");
            }
        }
    }

    /** Detaches the entity, so that no later flush writes it, and a retry reads it afresh. */
    private OptimisticLockingFailureException conflict(String reason, Warnings warnings) {
        alone(() -> session.detach(entity));
        collections.forEach(collection -> collection.evict(session));
        return new OptimisticLockingFailureException(warnings + ": its caller changed " + persister.getEntityName()
                + " " + id() + " before the lock, and since it was read " + reason + ". The change was not saved, and"
                + " the locked work did not run. Make that change under the lock");
    }

    private boolean same(int i, @Nullable Object one, @Nullable Object other) {
        return same(types[i], one, other);
    }

    private boolean same(Type type, @Nullable Object one, @Nullable Object other) {
        if (one == null || other == null) {
            return one == other;
        }
        return one == other
                || type.isEqual(one, other, session.getFactory())
                || (type instanceof BasicType<?> basic && storedAlike(basic, one, other))
                || (type instanceof ComponentType embeddable && sameParts(embeddable, one, other));
    }

    private boolean sameParts(ComponentType type, Object one, Object other) {
        Type[] parts = type.getSubtypes();
        return one.getClass() == other.getClass()
                && IntStream.range(0, parts.length)
                        .allMatch(i -> same(parts[i], type.getPropertyValue(one, i), type.getPropertyValue(other, i)));
    }

    /** A converted or JSON value may have no {@code equals}, and would then always seem to be the caller's change. */
    private static boolean storedAlike(BasicType<?> type, Object one, Object other) {
        if (type.getValueConverter() != null) {
            return Objects.deepEquals(type.convertToRelationalValue(one), type.convertToRelationalValue(other));
        }
        return type.getJavaTypeDescriptor() instanceof FormatMapperBasedJavaType<?> format
                && text(format, one).equals(text(format, other));
    }

    private static <T> String text(FormatMapperBasedJavaType<T> format, Object value) {
        return format.toString(format.getJavaTypeClass().cast(value));
    }

    private static boolean isKnown(@Nullable Object value) {
        return value != LazyPropertyInitializer.UNFETCHED_PROPERTY
                && value != PropertyAccessStrategyBackRefImpl.UNKNOWN;
    }
}
