package dev.holdfast.lock.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.spi.Threads;
import java.io.PrintWriter;
import java.net.SocketTimeoutException;
import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.logging.Logger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Makes the connections of a backend's own pool. HikariCP never sees the URL, so it cannot log it. Every attempt has a
 * time limit, since the pool connects on one thread, which a frozen server would keep for ever.
 */
final class UrlSource implements DataSource {
    private static final Pattern SCHEME = Pattern.compile("jdbc:[\\w-]+:");
    private static final Pattern HOSTS = Pattern.compile("//([\\w.:\\[\\]-]+),([\\w.:\\[\\],-]+)(?=[/?]|$)");
    private static final Pattern POSTGRES_PASSWORD = Pattern.compile("(?<=[?&])((?:ssl)?password)=([^&]*)");
    private static final String POSTGRES = "jdbc:postgresql:";
    private static final String MARIADB = "jdbc:mariadb:";
    private static final String MYSQL = "jdbc:mysql:";
    private static final String BAD_URL = "42000";

    private final String scheme;
    private final Driver driver;
    private final Login login;
    private final Passwords passwords;
    private final Properties properties = new Properties();
    private final AtomicReference<@Nullable Connection> first = new AtomicReference<>();
    private volatile String url;

    /** Gives the user and password for each new connection. */
    record Login(Supplier<@Nullable String> user, Supplier<@Nullable String> password) {}

    /** Finds the driver. Call it on the user's thread, whose class loader may be the only one that has it. */
    UrlSource(String url, Login login) throws SQLException {
        this.login = login;
        this.url = url;
        this.scheme = schemeOf(url);
        this.passwords = new Passwords(url);
        if ((scheme.equals(POSTGRES) || scheme.equals(MARIADB)) && Passwords.comeBeforeHost(url)) {
            throw new SQLException(
                    "a " + scheme + " URL cannot have a user and password before its host. Pass them beside the URL",
                    BAD_URL);
        }
        try {
            this.driver = DriverManager.getDriver(Passwords.masked(url)); // drivers log the URLs that they turn down
        } catch (SQLException e) {
            throw new SQLException("no JDBC driver on the class path accepts this " + scheme + " URL", BAD_URL, e);
        }
        defaults().forEach((name, value) -> {
            if (!url.contains(name + "=")) {
                properties.setProperty(name, value);
            }
        });
        if (scheme.equals(POSTGRES)) {
            takePasswordsOutOfUrl();
        }
    }

    static String schemeOf(String url) {
        Matcher start = SCHEME.matcher(url);
        if (!start.lookingAt()) {
            throw new IllegalArgumentException(
                    "url must start with jdbc: and a driver's name, as in jdbc:postgresql://host/database");
        }
        return start.group();
    }

    /** A lone server gets longer, since it may be waking up and there is no other to try. */
    private Map<String, String> defaults() {
        boolean several = HOSTS.matcher(url).find();
        String seconds = several ? "2" : "10";
        return switch (scheme) {
            case POSTGRES ->
                several
                        ? Map.of("connectTimeout", seconds, "socketTimeout", seconds, "targetServerType", "primary")
                        : Map.of("socketTimeout", seconds);
            case MARIADB, MYSQL -> Map.of("connectTimeout", seconds + "000", "socketTimeout", seconds + "000");
            default -> Map.of();
        };
    }

    /** That driver logs the URL of each connection. */
    private void takePasswordsOutOfUrl() throws SQLException {
        Matcher found = POSTGRES_PASSWORD.matcher(url);
        try {
            while (found.find()) {
                properties.setProperty(found.group(1), URLDecoder.decode(found.group(2), UTF_8));
            }
        } catch (IllegalArgumentException quotesThePassword) {
            throw new SQLException("the URL's password has a % that must be written as %25", BAD_URL);
        }
        url = found.replaceAll("");
    }

    /** Connects, and makes the pool. HikariCP's own first attempt would report a failure a second late. */
    DataSource pool(int size, Threads threads) throws SQLException {
        HikariConfig config = new HikariConfig();
        config.setPoolName("holdfast-jdbc-pool");
        config.setThreadFactory(threads.factory("pool"));
        config.setDataSource(this);
        config.setJdbcUrl(scheme); // by which it knows that MySQL's network timeouts must be set on the calling thread
        config.setMaximumPoolSize(size);
        config.setMinimumIdle(1);
        config.setConnectionTimeout(5_000);
        config.setValidationTimeout(1_000);
        first.set(getConnection());
        return new HikariDataSource(config);
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection made = first.getAndSet(null);
        Matcher hosts = HOSTS.matcher(url);
        int others = hosts.find() ? hosts.group(2).split(",", -1).length : 0;
        for (; made == null; others--) {
            made = connect(others > 0);
            if (made == null) {
                url = HOSTS.matcher(url).replaceFirst("//$2,$1");
            }
        }
        return made;
    }

    /** Returns null if the next host should come first, in the two cases in which a driver does not move on by itself. */
    private @Nullable Connection connect(boolean hasOtherHosts) throws SQLException {
        Properties current = withLogin();
        try {
            Connection made = Objects.requireNonNull(driver.connect(url, current));
            boolean mySql = scheme.equals(MARIADB) || scheme.equals(MYSQL);
            return hasOtherHosts && mySql ? unlessReadOnly(made) : made;
        } catch (SQLException | RuntimeException e) {
            // pgjdbc's connectTimeout is for all hosts together, so one that drops packets leaves the rest none.
            if (hasOtherHosts && scheme.equals(POSTGRES) && e.getCause() instanceof SocketTimeoutException) {
                return null;
            }
            throw passwords.hide(e instanceof SQLException sql ? sql : new SQLException(e.toString(), BAD_URL, e));
        }
    }

    private static @Nullable Connection unlessReadOnly(Connection made) throws SQLException {
        boolean writable = false;
        try {
            writable = Dialect.isOff(Sql.texts(made, "SELECT @@read_only").get(0));
            return writable ? made : null;
        } finally {
            if (!writable) {
                made.close();
            }
        }
    }

    private Properties withLogin() {
        Properties all = new Properties();
        Optional.ofNullable(login.user.get()).ifPresent(user -> all.setProperty("user", user));
        Optional.ofNullable(login.password.get()).ifPresent(password -> all.setProperty("password", password));
        all.putAll(properties);
        return all;
    }

    @Override
    public Connection getConnection(String user, String password) throws SQLException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public @Nullable PrintWriter getLogWriter() {
        return null;
    }

    @Override
    public void setLogWriter(PrintWriter out) {}

    @Override
    public void setLoginTimeout(int seconds) {}

    @Override
    public int getLoginTimeout() {
        return 0;
    }

    @Override
    public Logger getParentLogger() throws SQLFeatureNotSupportedException {
        return driver.getParentLogger();
    }

    @Override
    public <T> T unwrap(Class<T> type) throws SQLException {
        throw new SQLFeatureNotSupportedException();
    }

    @Override
    public boolean isWrapperFor(Class<?> type) {
        return false;
    }
}
