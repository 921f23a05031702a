package dev.holdfast.lock.chaos;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.OptionalLong;

/**
 * One connection to the fenced database, a PostgreSQL that no fault touches.
 *
 * <p>A transfer reads two balances and later writes both back, with no database lock in between, so only the lock and
 * its tokens keep an update from being lost. Reading raises an account's fence to the reader's token. The write is one
 * statement, which a frozen worker cannot leave half done, and it changes nothing unless both fences still stand there.
 */
final class Bank implements AutoCloseable {
    private static final String WRITE = """
            WITH asked(id, token, change, balance) AS (VALUES (?, ?, ?, ?), (?, ?, ?, ?)),
            mine AS (SELECT asked.* FROM accounts JOIN asked USING (id, token) ORDER BY id FOR UPDATE OF accounts),
            whole AS (SELECT * FROM mine WHERE (SELECT count(*) FROM mine) = 2),
            booked AS (INSERT INTO ledger SELECT id, change FROM whole)
            UPDATE accounts SET balance = whole.balance FROM whole WHERE accounts.id = whole.id""";
    private static final String BOOKS = """
            SELECT sum(balance), count(*) FILTER (WHERE balance <> ? + coalesce(changes, 0))
            FROM accounts LEFT JOIN (SELECT id, sum(change) AS changes FROM ledger GROUP BY id) AS sums USING (id)""";

    private final Connection connection;

    /** One side of a transfer: the balance that was read under {@code token}, and what to add to it. */
    record Side(String account, long token, long balance, long change) {}

    /** The sum of the balances, and how many of them differ from what the ledger says. */
    record Books(long total, long wrongAccounts) {}

    /** Takes a URL, a user and a password. */
    Bank(List<String> address) throws SQLException {
        this.connection = DriverManager.getConnection(address.get(0), address.get(1), address.get(2));
    }

    void openAccounts(String schema) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("CREATE SCHEMA " + schema);
            statement.execute("CREATE TABLE accounts (id text PRIMARY KEY, balance bigint, token bigint)");
            statement.execute("CREATE TABLE ledger (id text, change bigint)");
        }
        for (String account : Rules.ACCOUNTS) {
            try (var insert = prepare("INSERT INTO accounts VALUES (?, ?, 0)", account, Rules.OPENING_BALANCE)) {
                insert.executeUpdate();
            }
        }
    }

    /** Returns a balance for a writer, or empty if a later holder has been here. */
    OptionalLong readFenced(String account, long token) throws SQLException {
        return first(
                "UPDATE accounts SET token = ? WHERE id = ? AND token <= ? RETURNING balance", token, account, token);
    }

    long read(String account) throws SQLException {
        return first("SELECT balance FROM accounts WHERE id = ?", account).orElseThrow();
    }

    /** Returns false if the fence refused. */
    boolean write(Side a, Side b) throws SQLException {
        try (var write = prepare(
                WRITE,
                a.account,
                a.token,
                a.change,
                a.balance + a.change,
                b.account,
                b.token,
                b.change,
                b.balance + b.change)) {
            return write.executeUpdate() == 2;
        }
    }

    Books books() throws SQLException {
        try (var query = prepare(BOOKS, Rules.OPENING_BALANCE);
                ResultSet row = query.executeQuery()) {
            row.next();
            return new Books(row.getLong(1), row.getLong(2));
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    private OptionalLong first(String sql, Object... values) throws SQLException {
        try (var query = prepare(sql, values);
                ResultSet row = query.executeQuery()) {
            return row.next() ? OptionalLong.of(row.getLong(1)) : OptionalLong.empty();
        }
    }

    private PreparedStatement prepare(String sql, Object... values) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }
}
