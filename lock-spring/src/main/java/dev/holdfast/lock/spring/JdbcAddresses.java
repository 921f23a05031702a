package dev.holdfast.lock.spring;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.spring.JdbcAddress.Login;
import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.UserCredentialsDataSourceAdapter;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;

/**
 * Finds the lock's database, so that the same settings give the same table however the {@code DataSource} bean is wrapped.
 *
 * @param meant what the settings say
 * @param earlier where version 0.1 keeps the locks of this application, if that can be another place. Unless the bean is
 *     a bare Hikari pool, it reads nothing but {@code spring.datasource.url}, {@code username} and {@code password}
 */
record JdbcAddresses(JdbcAddress meant, @Nullable JdbcAddress earlier) {
    static final String SPRING_JDBC = "org.springframework.jdbc.datasource.DelegatingDataSource";

    private static final String URL = "spring.datasource.url";
    /** Driver properties that protect a connection and never choose a table, so they apply at both addresses. */
    private static final Pattern SECURITY =
            Pattern.compile("(?i)ssl|tls|trust|keystore|cert|publickey|socketfactory|auth");

    static JdbcAddresses find(LockSettings settings, ApplicationContext context) {
        String ownUrl = settings.values().jdbc().url();
        if (ownUrl != null) { // the application's password goes only to the application's database
            JdbcAddress own = JdbcAddress.of(checked(settings.name("jdbc.url"), ownUrl), () -> new Login(null, null));
            return new JdbcAddresses(withOwnLogin(own, settings), null);
        }
        DataSource bean = context.getBeanProvider(DataSource.class).getIfUnique();
        if (bean instanceof HikariDataSource pool) {
            return new JdbcAddresses(withOwnLogin(JdbcAddress.of(pool), settings), null);
        }
        Environment environment = context.getEnvironment();
        String url = environment.getProperty(URL);
        HikariConfig pool = bean == null ? null : poolInside(bean, url, context);
        JdbcAddress applications = pool != null ? JdbcAddress.of(pool) : fromProperties(settings, environment);
        JdbcAddress meant = withOwnLogin(applications, settings);
        if (url == null || !settings.isDefault()) {
            return new JdbcAddresses(meant, null);
        }
        JdbcAddress plain = JdbcAddress.of(checked(URL, url), () -> springLogin(environment));
        if (url.strip().equals(applications.place().getJdbcUrl())) {
            applications.place().getDataSourceProperties().forEach((name, value) -> {
                if (SECURITY.matcher(name.toString()).find()) {
                    plain.place().addDataSourceProperty(name.toString(), value);
                }
            });
        }
        JdbcAddress earlier = withOwnLogin(
                plain.hasSameUrlAndUser(applications) ? new JdbcAddress(plain.place(), applications.login()) : plain,
                settings);
        return new JdbcAddresses(meant, meant.isPlain() && meant.hasSameUrlAndUser(earlier) ? null : earlier);
    }

    /** Returns the one pool that a wrapper always uses. One that routes would give whichever tenant or replica is current. */
    private static @Nullable HikariConfig poolInside(
            DataSource bean, @Nullable String url, ApplicationContext context) {
        try {
            DataSource source = bean;
            if (ClassUtils.isPresent(SPRING_JDBC, context.getClassLoader())) {
                source = SpringJdbc.target(bean);
            }
            if (source == null || source instanceof HikariDataSource) {
                return (HikariDataSource) source;
            }
            // Another library's wrapper may route too, so it is believed only if it leads to the expected database.
            HikariConfig pool =
                    source.isWrapperFor(HikariDataSource.class) ? source.unwrap(HikariDataSource.class) : null;
            return pool != null && url != null && url.equals(pool.getJdbcUrl()) ? pool : null;
        } catch (SQLException | UnsupportedOperationException cannotBeOpened) {
            return null;
        }
    }

    /** Reads the properties as Boot does for the pool that it would make. */
    private static JdbcAddress fromProperties(LockSettings settings, Environment environment) {
        HikariConfig pool = new HikariConfig();
        pool.setJdbcUrl(environment.getProperty(URL));
        Binder.get(environment).bind("spring.datasource.hikari", Bindable.ofInstance(pool));
        if (pool.getJdbcUrl() != null) {
            pool.setJdbcUrl(checked(URL, pool.getJdbcUrl()));
        } else if (pool.getDataSourceClassName() == null) {
            throw new IllegalStateException("Holdfast cannot tell where the database is. Set " + URL + " or "
                    + settings.name("jdbc.url") + ", or " + settings.name("jdbc.share-data-source")
                    + "=true to use the DataSource bean itself");
        }
        JdbcAddress bound = JdbcAddress.of(pool);
        return new JdbcAddress(pool, () -> over(bound.login().get(), springLogin(environment)));
    }

    private static Login springLogin(Environment environment) {
        return new Login(
                environment.getProperty("spring.datasource.username"),
                environment.getProperty("spring.datasource.password"));
    }

    private static JdbcAddress withOwnLogin(JdbcAddress address, LockSettings settings) {
        return new JdbcAddress(
                address.place(),
                () -> over(
                        new Login(settings.current("jdbc.username"), settings.current("jdbc.password")),
                        address.login().get()));
    }

    private static Login over(Login first, Login second) {
        return new Login(
                first.user() != null ? first.user() : second.user(),
                first.password() != null ? first.password() : second.password());
    }

    /** Has lock-jdbc refuse a bad URL before the pool or a driver can quote it, password and all. */
    private static String checked(String property, String url) {
        Objects.requireNonNull(LockSettings.naming(property, () -> JdbcBackend.builder(url, null, null)));
        return url.strip();
    }

    /** Is loaded only where spring-jdbc is present. */
    private static final class SpringJdbc {
        /** Takes off Spring's wrappers, and returns null where one chooses the target or the login. */
        static @Nullable DataSource target(@Nullable DataSource source) throws SQLException {
            if (source == null
                    || source.isWrapperFor(AbstractRoutingDataSource.class)
                    || source.isWrapperFor(UserCredentialsDataSourceAdapter.class)) {
                return null;
            }
            return source instanceof DelegatingDataSource wrapper ? target(wrapper.getTargetDataSource()) : source;
        }
    }
}
