package dev.holdfast.lock.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.RefusedException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The table that a backend needs: it is found at the start, and created from its DDL file if it is missing.
 *
 * <p>A name without a schema is resolved once, as the database resolves it, and from then on is written in full. So
 * neither a connection whose schema was changed nor a later start can lead to another table.
 */
final class Schema {
    private static final Set<Integer> NARROW = Set.of(Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.REAL);
    private static final int LONG_ENOUGH = 1_000_000;
    private static final int LONGEST_MEMO = 16_500;

    enum Kind {
        LINE("holdfast_lock", "lock", "id, namespace, lock_key, version, busy_until, base, claims, journal", 4),
        ROW_LOCK("holdfast_row_lock", "row-lock", "id, namespace, lock_key, token, previous, busy_until", 32),
        MEMO("holdfast_lock_memo", "memo", "id, namespace, lock_key, stamp, busy_until, memo", 0);

        final String defaultTable;
        final String file;
        final String columns;
        /** The size of the backend's own pool. */
        final int connections;

        Kind(String defaultTable, String file, String columns, int connections) {
            this.defaultTable = defaultTable;
            this.file = file;
            this.columns = columns;
            this.connections = connections;
        }
    }

    final Kind kind;
    /** The name as it was given. */
    final SqlName name;

    final boolean mayCreate;

    private final AtomicReference<@Nullable String> resolved = new AtomicReference<>();

    Schema(Kind kind, @Nullable SqlName given, boolean mayCreate) {
        this.kind = kind;
        this.name = given != null ? given : SqlName.table(kind.defaultTable);
        this.mayCreate = mayCreate;
    }

    /** Returns the table of memos that goes with this one, in the same schema. */
    Schema ofMemos() {
        Schema memos = new Schema(Kind.MEMO, name.followedBy("_memo"), mayCreate);
        memos.resolved.set(resolved());
        return memos;
    }

    /** Returns the schema that a name without one was found in, or null. */
    @Nullable
    String resolved() {
        return resolved.get();
    }

    /** Returns the dialect for the table in {@code schema}, or for its name as it was given if that is null. */
    Dialect in(@Nullable String schema, Connection connection, Product product) throws SQLException {
        return product.dialect(name.in(schema, connection.getMetaData()));
    }

    /** Returns the dialect for a table that exists. The connection is in auto-commit. */
    Dialect prepare(Connection connection, Product product, boolean onlyLooks, List<String> warnings)
            throws SQLException {
        Dialect dialect = in(resolved(), connection, product);
        try {
            if (onlyLooks) {
                checkColumns(connection, dialect, warnings);
            } else {
                findOrCreate(connection, dialect, warnings);
            }
        } catch (SQLException e) {
            String message = unusable(dialect, e);
            if (dialect.isPassing(e)) {
                throw new SQLException(message, e.getSQLState(), e.getErrorCode(), e);
            }
            throw new RefusedException(message, e);
        }
        if (name.hasSchema()) {
            return dialect;
        }
        if (resolved() == null) {
            resolved.compareAndSet(null, dialect.schemaOf(connection));
        }
        List<String> others = new ArrayList<>(dialect.schemasWith(connection, name.stored(connection.getMetaData())));
        others.removeIf(other -> other.equalsIgnoreCase(resolved()));
        if (!others.isEmpty()) {
            warnings.add("Locks are kept in table " + this + ", but there is also " + others.get(0) + "." + name
                    + ", and clients of the two do not exclude each other. If they should, stop them all, and start them"
                    + " with one table(\"schema." + name + "\"). If not, naming the schema ends this warning");
        }
        return in(resolved(), connection, product);
    }

    String unusable(Dialect dialect, SQLException failure) {
        return "table " + this + " is missing or cannot be read. " + advice(dialect) + ". " + dialect.name() + " said: "
                + failure.getMessage();
    }

    String advice(Dialect dialect) {
        return "Create it from " + file(dialect)
                + " in the lock-jdbc jar, and grant SELECT, INSERT, UPDATE and DELETE on it";
    }

    void findOrCreate(Connection connection, Dialect dialect, List<String> warnings) throws SQLException {
        try {
            checkColumns(connection, dialect, warnings);
        } catch (SQLException missing) {
            // Only if it is missing, since on Galera any DDL rolls back the table's holders.
            if (!mayCreate || !Dialect.isRefusal(missing)) {
                throw missing;
            }
            SQLException notCreated = create(connection, dialect);
            try {
                // A client that loses the race to create it gets an error, and finds the table there.
                checkColumns(connection, dialect, warnings);
            } catch (SQLException stillMissing) {
                throw notCreated != null ? notCreated : stillMissing;
            }
        }
    }

    /** Outside its strict modes, MySQL cuts a value down to its column. */
    private void checkColumns(Connection connection, Dialect dialect, List<String> warnings) throws SQLException {
        String sql = "SELECT " + kind.columns + " FROM " + dialect.table + " WHERE id = '-'";
        try (PreparedStatement statement = connection.prepareStatement(sql);
                ResultSet none = statement.executeQuery()) {
            ResultSetMetaData columns = none.getMetaData();
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                String column = columns.getColumnLabel(i).toLowerCase(Locale.ROOT);
                String what = "Column " + column + " of table " + this + " is too small: ";
                if (NARROW.contains(columns.getColumnType(i))) {
                    throw new RefusedException(what + "tokens and times need BIGINT. " + advice(dialect), null);
                }
                int size = columns.getPrecision(i);
                if (column.equals("memo") && size > 0 && size < LONGEST_MEMO) {
                    throw new RefusedException(what + "it would cut or refuse a long text. " + advice(dialect), null);
                }
                if ((column.equals("claims") || column.equals("journal")) && size > 0 && size < LONG_ENOUGH) {
                    warnings.add(what + "a long line will fail, or lose claims. Give it the type in " + file(dialect));
                }
            }
        }
    }

    private @Nullable SQLException create(Connection connection, Dialect dialect) {
        String file = file(dialect);
        try (InputStream in = Objects.requireNonNull(Schema.class.getResourceAsStream("/" + file), file)) {
            String ddl = new String(in.readAllBytes(), UTF_8);
            Sql.run(
                    connection,
                    ddl.substring(ddl.indexOf("CREATE"), ddl.lastIndexOf(';'))
                            .replace(kind.defaultTable, dialect.table));
            return null;
        } catch (SQLException e) {
            return e;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String file(Dialect dialect) {
        return "dev/holdfast/lock/jdbc/" + kind.file + "-" + dialect.name().toLowerCase(Locale.ROOT) + ".sql";
    }

    /** Returns the table's name, in full once it has been found. */
    @Override
    public String toString() {
        return resolved() == null ? name.toString() : resolved() + "." + name;
    }
}
