package dev.holdfast.lock.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.util.Collection;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** The other locks on a SQL database. */
final class SqlPeers {
    private SqlPeers() {}

    /** Makes the table that a peer expects to find. */
    static void prepare(Contender contender, Address address, Collection<String> keys) throws IOException {
        if (contender == Contender.SPRING && address.store() != Store.REDIS) {
            String database = address.store() == Store.POSTGRES ? "postgresql" : "mysql";
            String schema = new ClassPathResource("org/springframework/integration/jdbc/schema-" + database + ".sql")
                    .getContentAsString(UTF_8);
            Stream.of(schema.split(";"))
                    .filter(statement -> statement.contains("TABLE INT_LOCK"))
                    .forEach(unpooled(address)::execute);
        } else if (contender == Contender.BARE_FOR_UPDATE) {
            JdbcTemplate sql = unpooled(address);
            sql.execute("CREATE TABLE bare_lock (name VARCHAR(100) PRIMARY KEY)");
            sql.batchUpdate(
                    "INSERT INTO bare_lock VALUES (?)",
                    keys.stream().map(key -> new Object[] {key}).toList());
        }
    }

    static Client spring(Address address, Parts parts) {
        DataSource pool = parts.add(address.pool());
        DefaultLockRepository repository = new DefaultLockRepository(pool);
        repository.setTransactionManager(new JdbcTransactionManager(pool));
        repository.afterPropertiesSet();
        repository.afterSingletonsInstantiated();
        JdbcLockRegistry registry = new JdbcLockRegistry(repository);
        return key -> Client.take(registry.obtain(key));
    }

    static Client forUpdate(Address address, Parts parts) {
        DataSource pool = parts.add(address.pool());
        return key -> {
            Connection connection = pool.getConnection();
            connection.setAutoCommit(false);
            try (PreparedStatement select =
                    connection.prepareStatement("SELECT 1 FROM bare_lock WHERE name = ? FOR UPDATE")) {
                select.setString(1, key);
                try (ResultSet row = select.executeQuery()) {
                    if (!row.next()) {
                        throw new IllegalStateException("There is no row to lock for " + key);
                    }
                }
            }
            return () -> {
                try (connection) {
                    connection.rollback(); // a commit would wait for the disk, and there is nothing to keep
                }
            };
        };
    }

    private static JdbcTemplate unpooled(Address address) {
        return new JdbcTemplate(new DriverManagerDataSource(address.url(), address.user(), address.password()));
    }
}
