package dev.holdfast.lock.spring;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariCredentialsProvider;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import dev.holdfast.lock.spi.Threads;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Where and as whom the lock connects.
 *
 * @param place is read for all that decides which table a name means, but not for sizes, metrics or transaction settings
 * @param login is asked for each new connection
 */
record JdbcAddress(HikariConfig place, Supplier<Login> login) {
    private static final boolean HIKARI_6 = ClassUtils.hasMethod(HikariConfig.class, "getCredentials");
    private static final boolean HIKARI_7 = ClassUtils.hasMethod(HikariConfig.class, "getCredentialsProvider");

    record Login(@Nullable String user, @Nullable String password) {
        @Override
        public String toString() {
            return String.valueOf(user);
        }
    }

    static JdbcAddress of(String url, Supplier<Login> login) {
        HikariConfig place = new HikariConfig();
        place.setJdbcUrl(url);
        return new JdbcAddress(place, login);
    }

    /** Follows a pool, whose login is changed on it or comes from its provider. */
    static JdbcAddress of(HikariConfig pool) {
        return new JdbcAddress(pool, () -> {
            if (!HIKARI_6) {
                return new Login(pool.getUsername(), pool.getPassword());
            }
            HikariCredentialsProvider provider = HIKARI_7 ? pool.getCredentialsProvider() : null;
            if (provider == null && pool.getClass() != HikariDataSource.class && hasOwnPassword(pool)) {
                return new Login(pool.getUsername(), pool.getPassword());
            }
            Credentials now = provider != null ? provider.getCredentials() : pool.getCredentials();
            return new Login(now.getUsername(), now.getPassword());
        });
    }

    /** Before providers, a subclass that overrides {@code getPassword} was the way to log in with a token. */
    private static boolean hasOwnPassword(HikariConfig pool) {
        return ClassUtils.getMethod(ClassUtils.getUserClass(pool), "getPassword")
                        .getDeclaringClass()
                != HikariConfig.class;
    }

    /** Returns whether nothing but the URL and the user decides where a statement goes. */
    boolean isPlain() {
        return place.getDataSource() == null
                && place.getDataSourceClassName() == null
                && place.getDataSourceProperties().isEmpty()
                && place.getCatalog() == null
                && place.getSchema() == null
                && place.getConnectionInitSql() == null;
    }

    /** Returns whether there is no pool or pool setting to follow, so that lock-jdbc's own pool can serve. */
    boolean isOnlyUrl() {
        return isPlain()
                && !(place instanceof HikariDataSource)
                && place.getDriverClassName() == null
                && place.getMaxLifetime() == new HikariConfig().getMaxLifetime();
    }

    boolean hasSameUrlAndUser(JdbcAddress other) {
        return Objects.equals(place.getJdbcUrl(), other.place.getJdbcUrl())
                && Objects.equals(login.get().user(), other.login.get().user());
    }

    /** Returns a pool that connects at its first use. */
    HikariDataSource newPool(int size, Threads threads) {
        HikariDataSource pool = new Pool(login);
        pool.setJdbcUrl(place.getJdbcUrl());
        if (place.getDriverClassName() != null) {
            pool.setDriverClassName(place.getDriverClassName());
        }
        pool.setDataSource(place.getDataSource());
        pool.setDataSourceClassName(place.getDataSourceClassName());
        pool.setDataSourceJNDI(place.getDataSourceJNDI());
        pool.setDataSourceProperties(place.getDataSourceProperties());
        pool.setCatalog(place.getCatalog());
        pool.setSchema(place.getSchema());
        pool.setConnectionInitSql(place.getConnectionInitSql());
        pool.setMaxLifetime(place.getMaxLifetime());
        pool.setPoolName("holdfast");
        pool.setThreadFactory(threads.factory("pool"));
        pool.setMaximumPoolSize(size);
        pool.setMinimumIdle(1);
        pool.setConnectionTimeout(5_000);
        pool.setValidationTimeout(1_000);
        return pool;
    }

    /** Hikari asks for the credentials from version 6 on, and for their two parts before that. */
    private static final class Pool extends HikariDataSource {
        private final Supplier<Login> login;

        Pool(Supplier<Login> login) {
            this.login = login;
        }

        @Override
        public Credentials getCredentials() {
            Login now = login.get();
            return Credentials.of(now.user(), now.password());
        }

        @Override
        public @Nullable String getUsername() {
            return login.get().user();
        }

        @Override
        public @Nullable String getPassword() {
            return login.get().password();
        }
    }
}
