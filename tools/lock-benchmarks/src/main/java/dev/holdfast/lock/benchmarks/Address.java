package dev.holdfast.lock.benchmarks;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.util.List;

/**
 * How a run reaches its server. The user and the password are the throwaway server's, and empty unless it is SQL.
 *
 * @param crowded whether there are too many clients for each to have ten connections
 */
record Address(Store store, String url, String user, String password, boolean crowded) {
    Address(Store store, String url, String user, String password) {
        this(store, url, user, password, false);
    }

    static Address from(List<String> arguments) {
        return new Address(Store.valueOf(arguments.get(0)), arguments.get(1), arguments.get(2), arguments.get(3));
    }

    List<String> asArguments() {
        return List.of(store.name(), url, user, password);
    }

    Address forClientsOf(Workload workload) {
        return new Address(store, url, user, password, workload.withFewClients().isPresent());
    }

    /** Returns a new pool with HikariCP's defaults, or with three connections at most in a crowd. */
    HikariDataSource pool() {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url);
        config.setUsername(user);
        config.setPassword(password);
        if (crowded) {
            config.setMinimumIdle(1);
            config.setMaximumPoolSize(3);
        }
        return new HikariDataSource(config);
    }
}
