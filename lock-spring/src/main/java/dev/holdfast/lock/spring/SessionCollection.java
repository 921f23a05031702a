package dev.holdfast.lock.spring;

import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** A loaded collection of a {@link SessionEntity}. */
final class SessionCollection {
    private final PersistentCollection<?> collection;
    private final CollectionPersister persister;
    private final CollectionKey key;
    private final Type elementType;

    @SuppressWarnings("removal") // a Hibernate without it gets the warning for an unsupported version
    SessionCollection(PersistentCollection<?> collection, CollectionEntry entry) {
        this.collection = collection;
        this.persister = entry.getLoadedPersister();
        this.key = new CollectionKey(persister, entry.getLoadedKey());
        this.elementType = persister.getCollectionType().getElementType(persister.getFactory());
    }

    /** Returns whether the caller has changed it, by the test that a flush makes. */
    boolean isChanged() {
        return persister.isMutable() && (collection.isDirty() || !collection.equalsSnapshot(persister));
    }

    /** Returns whether the stored elements are other than those that were read. */
    boolean differsFrom(PersistenceContext copies) {
        PersistentCollection<?> copy = copies.getCollection(key);
        if (copy == null) {
            return true;
        }
        copy.forceInitialization();
        Object read = persister.isMutable() ? collection.getStoredSnapshot() : collection.getSnapshot(persister);
        return !counts(read).equals(counts(copy.getSnapshot(persister)));
    }

    /** Has the session forget it, so that its owner's refresh makes a new one. */
    void evict(SessionImplementor session) {
        if (collection.unsetSession(session)) {
            PersistenceContext context = session.getPersistenceContextInternal();
            context.removeCollectionEntry(collection);
            context.removeCollectionByKey(key);
        }
    }

    /** Counts a snapshot's elements, each with its position or key if the mapping has one. */
    private Map<List<?>, Integer> counts(@Nullable Object snapshot) {
        Map<List<?>, Integer> counts = new HashMap<>();
        if (snapshot instanceof Map<?, ?> map) {
            map.forEach((index, element) -> count(counts, index, element));
        } else {
            Object[] elements =
                    snapshot instanceof Collection<?> list ? list.toArray() : ObjectUtils.toObjectArray(snapshot);
            for (int i = 0; i < elements.length; i++) {
                count(counts, i, elements[i]);
            }
        }
        return counts;
    }

    private void count(Map<List<?>, Integer> counts, Object index, @Nullable Object element) {
        counts.merge(
                Arrays.asList(persister.hasIndex() ? index : null, element == null ? null : new Element(element)),
                1,
                Integer::sum);
    }

    @Override
    public String toString() {
        return persister.getRole();
    }

    /** Is equal as Hibernate sees it, so an entity is equal to its copy in another session. */
    private final class Element {
        private final Object value;

        Element(Object value) {
            this.value = value;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Element that && elementType.isEqual(value, that.value, persister.getFactory());
        }

        @Override
        public int hashCode() {
            return elementType.getHashCode(value, persister.getFactory());
        }
    }
}
