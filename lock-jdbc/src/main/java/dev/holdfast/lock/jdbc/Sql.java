package dev.holdfast.lock.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs one statement with bound values. */
final class Sql {

    /** Reads the current row. */
    @FunctionalInterface
    interface Reader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private Sql() {}

    static void run(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    static int update(Connection connection, String sql, @Nullable Object... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            bind(statement, values);
            return statement.executeUpdate();
        }
    }

    static <T> List<T> query(Connection connection, String sql, Reader<T> reader, Object... values)
            throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            return query(statement, reader, values);
        }
    }

    /** Reads the first result that has rows. It may come from a write, or from one of several commands. */
    static <T> List<T> query(PreparedStatement statement, Reader<T> reader, Object... values) throws SQLException {
        bind(statement, values);
        List<T> found = new ArrayList<>();
        boolean hasRows = statement.execute();
        while (!hasRows && statement.getUpdateCount() != -1) {
            hasRows = statement.getMoreResults();
        }
        if (hasRows) {
            try (ResultSet rows = statement.getResultSet()) {
                while (rows.next()) {
                    found.add(reader.read(rows));
                }
            }
        }
        return found;
    }

    /** Is {@link #query} for what only a warning rests on, so a filter or a proxy that refuses it gives no rows. */
    static <T> List<T> ifAllowed(Connection connection, String sql, Reader<T> reader, Object... values)
            throws SQLException {
        try {
            return query(connection, sql, reader, values);
        } catch (SQLException e) {
            if (connection.isClosed()) {
                throw e;
            }
            return List.of();
        }
    }

    static List<String> texts(Connection connection, String sql, Object... values) throws SQLException {
        return query(connection, sql, row -> row.getString(1), values);
    }

    static List<Long> numbers(Connection connection, String sql, Object... values) throws SQLException {
        return query(connection, sql, row -> row.getLong(1), values);
    }

    static String repeat(String piece, String separator, int times) {
        return String.join(separator, Collections.nCopies(times, piece));
    }

    /** Returns the failure's SQLSTATE, or the empty string. */
    static String state(SQLException failure) {
        return Objects.requireNonNullElse(failure.getSQLState(), "");
    }

    private static void bind(PreparedStatement statement, @Nullable Object[] values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
    }
}
