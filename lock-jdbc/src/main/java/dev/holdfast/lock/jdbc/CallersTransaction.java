package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Arguments;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Tells whether a connection with auto-commit off came so from its pool, or is in a transaction of the caller's. */
final class CallersTransaction {
    private static final String PROXY = "org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy";
    private static final String MANAGER = "org.springframework.transaction.support.TransactionSynchronizationManager";

    private CallersTransaction() {}

    /**
     * Returns true for a transaction of Spring's, which Spring will end.
     *
     * @throws IllegalStateException if the connection has uncommitted work that nobody is known to commit
     */
    static boolean has(DataSource source, Connection connection) throws SQLException {
        if (isSprings(source)) {
            return true;
        }
        boolean hasWork = switch (connection.getMetaData().getDatabaseProductName()) {
            case "PostgreSQL" -> PostgresDialect.hasUncommittedWork(connection);
            case "MySQL", "MariaDB" -> MySqlDialect.hasUncommittedWork(connection);
            case "H2" -> H2Dialect.hasUncommittedWork(connection);
            default -> false;
        };
        if (hasWork) {
            throw new IllegalStateException("dataSource gave a connection in the middle of a transaction, which this"
                    + " update must not commit. To be part of that transaction, pass its Connection instead");
        }
        return false;
    }

    /** By reflection, since this module does not depend on Spring. */
    private static boolean isSprings(DataSource source) throws SQLException {
        try {
            ClassLoader loader = source.getClass().getClassLoader();
            Class<?> manager = Class.forName(MANAGER, true, loader);
            Class<?> proxy = Class.forName(PROXY, false, loader);
            if (!(Boolean) manager.getMethod("isActualTransactionActive").invoke(null) || !source.isWrapperFor(proxy)) {
                return false;
            }
            Object target = proxy.getMethod("getTargetDataSource").invoke(source.unwrap(proxy));
            return (Boolean) manager.getMethod("hasResource", Object.class).invoke(null, target);
        } catch (ReflectiveOperationException noSpring) {
            return false;
        }
    }

    /** Refuses a connection on which each statement is a transaction of its own. */
    static void require(Connection connection, String what) throws SQLException {
        if (Arguments.present("connection", connection).getAutoCommit()) {
            throw new IllegalArgumentException("connection is in auto-commit, but " + what
                    + " lasts only as long as a transaction: call setAutoCommit(false) first");
        }
    }
}
