package dev.holdfast.lock.jdbc;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a server says of itself at the start.
 *
 * @param name the product whose SQL it is spoken to in
 * @param settings those that its dialect asked for and it has, with the driver's name and URL as {@code driver} and {@code url}
 */
record Product(String name, String version, Map<String, String> settings) {
    /** MariaDB may put 5.5.5 first, for the sake of old clients. */
    private static final Pattern NUMBER = Pattern.compile("(?:5\\.5\\.5-)?(\\d+)\\.?(\\d*)\\.?(\\d*)");

    /** By the first word of the driver's name. H2's driver is part of its server. */
    private static final Map<String, String> LEAST_DRIVERS =
            Map.of("PostgreSQL", "42.6.0", "MariaDB", "3.1.4", "MySQL", "8.0.33");

    private static final Pattern LOOK_ALIKE = Pattern.compile(
            "(?i)TiDB|Vitess|OceanBase|SingleStore|MemSQL|Dolt|PolarDB|CockroachDB|-YB-|Redshift|Greenplum|openGauss");

    static void checkKnown(DatabaseMetaData database) throws SQLException {
        String product = database.getDatabaseProductName();
        if (!List.of("PostgreSQL", "MySQL", "MariaDB", "H2").contains(product)) {
            throw new UnsupportedOperationException(
                    "The database is " + product + ", but must be PostgreSQL, MySQL, MariaDB or H2");
        }
    }

    /** Returns a clause that names the least version, if the driver is older than that. */
    static @Nullable String oldDriver(DatabaseMetaData database) throws SQLException {
        String name = String.valueOf(database.getDriverName());
        String least = LEAST_DRIVERS.get(name.replaceFirst(" .*", ""));
        String version = String.valueOf(database.getDriverVersion()).replaceAll("^\\D+| .*", "");
        return least != null && Arrays.compare(number(version), number(least)) < 0
                ? name + " is " + version + ", but Holdfast needs " + least + " or later"
                : null;
    }

    /** Asks a {@linkplain #checkKnown known} database. */
    static Product of(Connection connection) throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        String version = database.getDatabaseProductVersion();
        String name = database.getDatabaseProductName();
        Map<String, String> settings = new HashMap<>();
        settings.put("driver", String.valueOf(database.getDriverName()));
        settings.put("url", Passwords.masked(String.valueOf(database.getURL())));
        if (name.equals("PostgreSQL")) {
            read(connection, PostgresDialect.SETTINGS, settings);
            settings.put("isolation", Integer.toString(connection.getTransactionIsolation()));
        } else if (!name.equals("H2")) {
            name = version.contains("MariaDB") ? "MariaDB" : "MySQL"; // either driver talks to both servers
            read(connection, MySqlDialect.SETTINGS, settings);
        }
        // A proxy greets with a version of its own.
        return new Product(name, settings.getOrDefault("version", version), Map.copyOf(settings));
    }

    private static void read(Connection connection, String sql, Map<String, String> settings) throws SQLException {
        Sql.ifAllowed(connection, sql, row -> Map.entry(row.getString(1), Objects.toString(row.getString(2), "")))
                .forEach(setting -> settings.put(setting.getKey(), setting.getValue()));
    }

    /** Returns the dialect for a table, whose name is quoted. */
    Dialect dialect(String table) {
        return switch (name) {
            case "PostgreSQL" -> new PostgresDialect(this, table);
            case "MySQL" -> new MySqlDialect(this, table);
            case "MariaDB" -> new MariaDbDialect(this, table);
            default -> new H2Dialect(this, table);
        };
    }

    /** Returns a setting's value in lower case, or the empty string. */
    String setting(String setting) {
        return settings.getOrDefault(setting, "").toLowerCase(Locale.ROOT);
    }

    boolean isOlderThan(String least) {
        return Arrays.compare(number(version), number(least)) < 0;
    }

    /** Returns the name of a product that only speaks this one's protocol, or null. */
    @Nullable
    String lookAlike() {
        Matcher found = LOOK_ALIKE.matcher(version + " " + settings.get("version_comment"));
        return found.find() ? found.group().replace("-YB-", "YugabyteDB") : null;
    }

    private static int[] number(String version) {
        Matcher found = NUMBER.matcher(version);
        return found.lookingAt()
                ? IntStream.rangeClosed(1, 3)
                        .map(part -> Integer.parseInt("0" + found.group(part)))
                        .toArray()
                : new int[] {Integer.MAX_VALUE};
    }

    @Override
    public String toString() {
        return name + " " + version;
    }
}
