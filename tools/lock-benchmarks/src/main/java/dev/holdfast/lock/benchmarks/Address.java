package dev.holdfast.lock.benchmarks;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.util.List;
import javax.sql.DataSource;

/** How a run reaches its server. The user and the password are the throwaway server's, and empty unless it is SQL. */
record Address(Store store, String url, String user, String password) {
    static Address from(List<String> arguments) {
        return new Address(Store.valueOf(arguments.get(0)), arguments.get(1), arguments.get(2), arguments.get(3));
    }

    List<String> asArguments() {
        return List.of(store.name(), url, user, password);
    }

    /** Returns a new pool with HikariCP's defaults: ten connections. */
    DataSource pool() {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url);
        config.setUsername(user);
        config.setPassword(password);
        return new HikariDataSource(config);
    }
}
