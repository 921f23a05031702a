package dev.holdfast.lock.spring;

import jakarta.persistence.EntityManager;
import java.sql.Connection;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.hibernate.CacheMode;
import org.hibernate.FlushMode;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.hibernate.SessionBuilder;
import org.hibernate.SessionFactory;
import org.hibernate.Transaction;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.exception.SQLGrammarException;
import org.hibernate.persister.entity.EntityPersister;
import org.springframework.dao.OptimisticLockingFailureException;

/**
 * Brings an open Hibernate session up to date with the database, in place.
 *
 * <p>The simpler ways all lose something. To clear the session, or to give the work one of its own, drops the changes
 * that the caller has made and those that the work makes to an entity that it was passed. A second session also needs a
 * second connection, which a pool full of waiters does not have. To flush first writes stale columns back.
 *
 * <p>So copies are read through the session's own connection, a query for each entity type, and compared with what the
 * session read. Only the entities that differ are touched, and none before all have been judged.
 */
final class SessionRefresh {
    private static final int IDS_IN_A_QUERY = 500;
    private static final int MANY_ENTITIES = 1_000;

    /** The entity types that are known to have a table. That one has none is never remembered, since it may change. */
    private static final Set<EntityPersister> READABLE =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private final SessionImplementor session;
    private final PersistenceContext context;
    private final List<?> arguments;
    private final Warnings warnings;
    private final IdentityHashMap<Object, SessionEntity> byInstance = new IdentityHashMap<>();
    private final Map<String, List<SessionEntity>> byType = new LinkedHashMap<>();

    private SessionRefresh(SessionImplementor session, List<?> arguments, Warnings warnings) {
        this.session = session;
        this.context = session.getPersistenceContextInternal();
        this.arguments = arguments;
        this.warnings = warnings;
    }

    /**
     * Returns false if {@code entities} is not Hibernate's.
     *
     * @throws OptimisticLockingFailureException if a change that the caller has not saved would undo another's
     */
    static boolean run(EntityManager entities, List<?> arguments, Warnings warnings) {
        if (!(entities.getDelegate() instanceof SessionImplementor session)) {
            return false;
        }
        new SessionRefresh(session, arguments, warnings).run();
        return true;
    }

    private void run() {
        boolean idle = !TransactionGuard.inTransaction() && !session.isTransactionInProgress() && !isJta();
        if (idle && session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected()) {
            session.doWork(connection -> {
                // With auto-commit off in the pool, reads outside a transaction leave a snapshot for the next one.
                if (!connection.getAutoCommit()) {
                    connection.commit();
                }
            });
        }
        collect();
        if (byInstance.isEmpty()) {
            return;
        }
        if (idle) {
            inOwnTransaction();
        } else {
            refresh();
        }
    }

    private boolean isJta() {
        return session.getTransactionCoordinator()
                .getTransactionCoordinatorBuilder()
                .isJta();
    }

    private void collect() {
        for (Map.Entry<Object, EntityEntry> managed : context.reentrantSafeEntityEntries()) {
            EntityEntry entry = managed.getValue();
            if ((entry.getStatus() == Status.MANAGED || entry.getStatus() == Status.READ_ONLY)
                    && entry.isExistsInDatabase()
                    && Hibernate.isInitialized(managed.getKey())) {
                SessionEntity entity = new SessionEntity(session, managed.getKey(), entry);
                byInstance.put(managed.getKey(), entity);
                byType.computeIfAbsent(entry.getEntityName(), name -> new ArrayList<>())
                        .add(entity);
            }
        }
        context.forEachCollectionEntry(
                (collection, entry) -> {
                    SessionEntity owner = byInstance.get(collection.getOwner());
                    if (owner != null && collection.wasInitialized() && entry.getLoadedPersister() != null) {
                        owner.add(new SessionCollection(collection, entry));
                    }
                },
                false);
        if (byInstance.size() > MANY_ENTITIES) {
            warnings.warn("it was called with over " + MANY_ENTITIES + " entities in the open persistence context,"
                    + " and each call reads them all again. Load ids instead, or clear the context first");
        }
    }

    /** Large objects can be read only in a transaction. This one writes nothing. */
    private void inOwnTransaction() {
        FlushMode flushMode = session.getHibernateFlushMode();
        Transaction transaction = session.beginTransaction();
        try {
            session.setHibernateFlushMode(FlushMode.MANUAL);
            refresh();
            transaction.commit();
        } catch (Throwable failure) {
            try {
                transaction.rollback();
            } catch (RuntimeException e) {
                failure.addSuppressed(e);
            }
            throw failure;
        } finally {
            session.setHibernateFlushMode(flushMode);
        }
    }

    private void refresh() {
        byType.keySet().removeIf(type -> !isReadable(type));
        List<SessionEntity> entities =
                byType.values().stream().flatMap(List::stream).toList();
        session.doWork(connection -> {
            try (Session copies = openCopies(connection)) {
                byType.forEach((type, ofType) -> load(copies, type, ofType));
                PersistenceContext stored =
                        copies.unwrap(SessionImplementor.class).getPersistenceContextInternal();
                entities.forEach(entity -> entity.compareWith(stored, warnings));
            }
        });
        if (entities.stream().anyMatch(SessionEntity::isStale)) {
            try {
                entities.forEach(SessionEntity::refreshIfStale);
            } finally {
                entities.forEach(SessionEntity::restoreChanges);
            }
            entities.forEach(entity -> entity.keepReferences(arguments, warnings));
        }
    }

    /** A type that only maps the rows of native queries has no table. The try must not spoil the open transaction. */
    private boolean isReadable(String type) {
        EntityPersister persister = session.getFactory().getMappingMetamodel().getEntityDescriptor(type);
        return READABLE.contains(persister)
                || isJta() // which allows no savepoints
                || session.doReturningWork(connection -> {
                    Savepoint before = connection.getAutoCommit()
                                    || !connection.getMetaData().supportsSavepoints()
                            ? null
                            : connection.setSavepoint();
                    try (Session trial = openCopies(connection)) {
                        trial.createSelectionQuery("select e from " + type + " e where 1 = 0", Object.class)
                                .getResultList();
                        READABLE.add(persister);
                        return true;
                    } catch (SQLGrammarException noTable) {
                        if (before != null) {
                            connection.rollback(before);
                        }
                        warnings.warn(type + " cannot be read by its id, so those that its caller read before the lock"
                                + " may be stale. Detach them, and read them again under the lock");
                        return false;
                    }
                });
    }

    private Session openCopies(Connection connection) {
        SessionFactory factory = session.getSessionFactory();
        SessionBuilder options = factory.withOptions().connection(connection);
        Object tenant = session.getTenantIdentifierValue();
        Session copies = (tenant == null ? options : options.tenantIdentifier(tenant)).openSession();
        copies.setHibernateFlushMode(FlushMode.MANUAL);
        copies.setCacheMode(CacheMode.IGNORE);
        copies.setDefaultReadOnly(true);
        copies.setFetchBatchSize(IDS_IN_A_QUERY);
        return copies;
    }

    private static void load(Session copies, String type, List<SessionEntity> entities) {
        List<Object> ids = entities.stream().map(SessionEntity::id).toList();
        for (int from = 0; from < ids.size(); from += IDS_IN_A_QUERY) {
            copies.createSelectionQuery("select e from " + type + " e where id(e) in (:ids)", Object.class)
                    .setParameterList("ids", ids.subList(from, Math.min(ids.size(), from + IDS_IN_A_QUERY)))
                    .getResultList();
        }
    }
}
