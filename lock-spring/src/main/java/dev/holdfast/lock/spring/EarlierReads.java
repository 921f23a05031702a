package dev.holdfast.lock.spring;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * Deals with what a thread read before its grant, which the last holder may have changed since. A persistence context,
 * as open-in-view and an outer transaction leave one, is brought up to date. A snapshot cannot be, and gets a warning.
 */
final class EarlierReads {
    private static final boolean JDBC = isPresent("org.springframework.jdbc.datasource.ConnectionHolder");
    static final boolean JPA = isPresent("org.springframework.orm.jpa.EntityManagerHolder")
            && isPresent("jakarta.persistence.EntityManager");
    private static final boolean HIBERNATE = isPresent("org.hibernate.Session");

    private EarlierReads() {}

    /** Is called on the thread that will do the work, once {@code call} has been granted. */
    static void renew(LockCall call) {
        List<Object> resources =
                List.copyOf(TransactionSynchronizationManager.getResourceMap().values());
        boolean joins = call.joinsTransaction() && TransactionGuard.inTransaction();
        if ((resources.isEmpty() && !joins)
                || call.isCoveredBy(CurrentLock.holds())
                || call.isCoveredBy(TransactionGuard.holds())) {
            return;
        }
        Warnings warnings = call.warnings();
        for (Object resource : resources) {
            if (JPA && resource instanceof EntityManagerHolder holder) {
                renew(holder, call.arguments(), warnings);
            } else if (joins && resource instanceof ResourceHolder && !(JDBC && resource instanceof ConnectionHolder)) {
                warnings.warn("it was called in a transaction that began before the lock, and has a "
                        + resource.getClass().getSimpleName() + ". What that has cached may be stale."
                        + " Take the lock outside the transaction");
            }
        }
        if (joins) {
            Integer level = TransactionSynchronizationManager.getCurrentTransactionIsolationLevel();
            if (level != null) {
                checkIsolation(level, warnings);
            } else if (warnings.isNew("default isolation")) { // to ask may cost a round trip
                checkIsolation(JDBC ? Jdbc.isolation(resources) : null, warnings);
            }
        }
    }

    /** Warns unless a transaction at this JDBC {@code level}, null if unknown, sees what others commit meanwhile. */
    static void checkIsolation(@Nullable Integer level, Warnings warnings) {
        if (level == null || level > Connection.TRANSACTION_READ_COMMITTED) {
            warnings.warn("it was called in a transaction that began before the lock, and is not known to be READ"
                    + " COMMITTED. That transaction's snapshot may hide what the last holder wrote, so updates can be"
                    + " lost. Take the lock outside the transaction");
        }
    }

    private static void renew(EntityManagerHolder holder, List<?> arguments, Warnings warnings) {
        String obstacle = "its JPA provider is not Hibernate";
        try {
            if (HIBERNATE && SessionRefresh.run(holder.getEntityManager(), arguments, warnings)) {
                return;
            }
        } catch (LinkageError e) {
            obstacle = "this version of Hibernate is not supported (" + e + ")";
        }
        warnings.warn("it was called with an open persistence context, whose entities cannot be refreshed, since "
                + obstacle + ". Those read before the lock may be stale, so updates can be lost. Refresh them, or set"
                + " spring.jpa.open-in-view=false and take the lock outside the transaction");
    }

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, EarlierReads.class.getClassLoader());
    }

    /** Is apart, so that an application on the module path that has no JDBC needs no {@code java.sql}. */
    private static final class Jdbc {
        static @Nullable Integer isolation(List<Object> resources) {
            for (Object resource : resources) {
                if (resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null) {
                    try {
                        return holder.getConnection().getTransactionIsolation();
                    } catch (SQLException e) {
                        return null; // the transaction's next statement reports a broken connection
                    }
                }
            }
            return null;
        }
    }
}
