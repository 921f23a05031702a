package dev.holdfast.lock.cli;

import static picocli.CommandLine.ScopeType.INHERIT;

import dev.holdfast.lock.DistributedLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** Where the locks are. Every command takes these options, and reads a variable for one that is not given. */
final class StoreOptions {
    /** The Spring starter's names for the same settings. A job that has a service's variables must lock where it does. */
    private static final Map<String, List<String>> STARTER_NAMES = Map.of(
            "PREFIX", List.of("redis.key-prefix", "zookeeper.base-path"),
            "TABLE", List.of("jdbc.table", "mongodb.collection"),
            "FOR_UPDATE", List.of("jdbc.for-update"),
            "REPLICA_ACKS", List.of("redis.replica-acks"),
            "TOKEN_OFFSET", List.of("token-offset"));

    private final Invocation invocation;
    private final Secrets secrets;

    @Option(
            names = "--store",
            order = 101,
            paramLabel = "URL",
            scope = INHERIT,
            description = {
                "redis://, rediss://, redis-sentinel://, redis-cluster://,",
                "zookeeper://, jdbc:postgresql://, jdbc:mariadb:// or mongodb://.",
                "There is no default. This option and those below can be set as HOLDFAST_STORE, HOLDFAST_NAMESPACE and so on."
            })
    @Nullable
    String store;

    @Option(
            names = "--namespace",
            order = 102,
            paramLabel = "NAME",
            scope = INHERIT,
            description = "The services' namespace, if they have one.")
    @Nullable
    String namespace;

    @Option(
            names = "--table",
            order = 103,
            paramLabel = "NAME",
            scope = INHERIT,
            description = "The SQL table or MongoDB collection (holdfast_lock).")
    @Nullable
    String table;

    @Option(
            names = "--prefix",
            order = 104,
            paramLabel = "TEXT",
            scope = INHERIT,
            description = "The Redis key prefix (holdfast:) or ZooKeeper base path (/holdfast).")
    @Nullable
    String prefix;

    @Option(
            names = "--for-update",
            order = 105,
            scope = INHERIT,
            description = "The services use SQL FOR UPDATE, not the version column.")
    @Nullable
    Boolean forUpdate;

    @Option(
            names = "--token-offset",
            order = 106,
            paramLabel = "N",
            scope = INHERIT,
            description = "The services' token offset (0).")
    @Nullable
    Long tokenOffset;

    @Option(
            names = "--user",
            order = 107,
            paramLabel = "NAME",
            scope = INHERIT,
            description = "The store's user, unless the URL has one.")
    @Nullable
    String user;

    @Option(
            names = "--password-file",
            order = 108,
            paramLabel = "FILE",
            scope = INHERIT,
            description = "Holds the password, unless the URL has one. Or set HOLDFAST_PASSWORD.")
    @Nullable
    Path passwordFile;

    @Option(
            names = "--lease",
            order = 109,
            paramLabel = "TIME",
            scope = INHERIT,
            description = "How long a crashed holder keeps its key (30s).")
    @Nullable
    Duration lease;

    @Option(
            names = "--store-timeout",
            order = 110,
            paramLabel = "TIME",
            scope = INHERIT,
            description = "How long to wait for each answer of the store (5s).")
    @Nullable
    Duration storeTimeout;

    @Option(
            names = "--application",
            order = 111,
            paramLabel = "NAME",
            scope = INHERIT,
            description = "The name under which others see this holder (holdfast-PID).")
    @Nullable
    String application;

    @Option(
            names = "--replica-acks",
            order = 112,
            paramLabel = "N",
            scope = INHERIT,
            description = "How many Redis replicas must have a grant (one, if there is any).")
    @Nullable
    Integer replicaAcks;

    @Option(
            names = "--sentinel-user",
            order = 113,
            paramLabel = "NAME",
            scope = INHERIT,
            description = "The user of the Redis sentinels.")
    @Nullable
    String sentinelUser;

    @Option(
            names = "--sentinel-password-file",
            order = 114,
            paramLabel = "FILE",
            scope = INHERIT,
            description = "Holds their password. Or set HOLDFAST_SENTINEL_PASSWORD.")
    @Nullable
    Path sentinelPasswordFile;

    StoreOptions(Invocation invocation, Secrets secrets) {
        this.invocation = invocation;
        this.secrets = secrets;
    }

    StoreUrl url() {
        String url = setting(store, "STORE", text -> text)
                .orElseThrow(
                        () -> Exit.badInput("Name the store with --store URL or HOLDFAST_STORE. There is no default"));
        secrets.addThoseOf(url);
        return StoreUrl.parse(url);
    }

    Optional<String> namespace() {
        return setting(namespace, "NAMESPACE", StoreOptions::unpadded);
    }

    Optional<String> table() {
        return setting(table, "TABLE", StoreOptions::unpadded);
    }

    Optional<String> prefix() {
        return setting(prefix, "PREFIX", StoreOptions::unpadded);
    }

    boolean forUpdate() {
        return setting(forUpdate, "FOR_UPDATE", StoreOptions::truth).orElse(false);
    }

    Optional<Integer> replicaAcks() {
        return setting(replicaAcks, "REPLICA_ACKS", Integer::valueOf);
    }

    Optional<String> user() {
        return setting(user, "USER", text -> text);
    }

    Optional<String> password() {
        return password(passwordFile, "PASSWORD");
    }

    Optional<String> sentinelUser() {
        return setting(sentinelUser, "SENTINEL_USER", text -> text);
    }

    Optional<String> sentinelPassword() {
        return password(sentinelPasswordFile, "SENTINEL_PASSWORD");
    }

    Duration lease() {
        return setting(lease, "LEASE", Durations::parse).orElse(Duration.ofSeconds(30));
    }

    /** The timeout is longer than a service's, since each request here is a cold JVM's first. */
    DistributedLock.Builder configure(DistributedLock.Builder builder) {
        namespace().ifPresent(builder::namespace);
        return builder.lease(lease())
                .storeTimeout(
                        setting(storeTimeout, "STORE_TIMEOUT", Durations::parse).orElse(Duration.ofSeconds(5)))
                .tokenOffset(setting(tokenOffset, "TOKEN_OFFSET", Long::valueOf).orElse(0L))
                .application(setting(application, "APPLICATION", text -> text)
                        .orElse("holdfast-" + ProcessHandle.current().pid()));
    }

    private Optional<String> password(@Nullable Path file, String name) {
        Optional<String> password = setting(file, name + "_FILE", Path::of)
                .map(StoreOptions::read)
                .or(() -> Optional.ofNullable(invocation.variable("HOLDFAST_" + name)));
        password.ifPresent(secrets::add);
        return password;
    }

    private <T> Optional<T> setting(@Nullable T given, String name, Function<String, T> parse) {
        return Optional.ofNullable(given)
                .or(() -> variablesOf(name).stream()
                        .flatMap(variable -> parsed("HOLDFAST_" + variable, parse).stream())
                        .findFirst());
    }

    /** Spring reads a dash as an underscore or as nothing. Another store's settings do not count. */
    private List<String> variablesOf(String name) {
        List<String> variables = new ArrayList<>(List.of(name));
        for (String property : STARTER_NAMES.getOrDefault(name, List.of())) {
            int dot = property.indexOf('.');
            if (dot < 0 || url().scheme().startsWith(property.substring(0, dot))) {
                String variable = property.toUpperCase(Locale.ROOT).replace('.', '_');
                variables.add(variable.replace("-", ""));
                variables.add(variable.replace('-', '_'));
            }
        }
        return variables;
    }

    @SuppressWarnings("UnusedException")
    private <T> Optional<T> parsed(String variable, Function<String, T> parse) {
        try {
            return Optional.ofNullable(invocation.variable(variable)).map(parse);
        } catch (TypeConversionException | NumberFormatException | InvalidPathException e) {
            throw Exit.badInput("Invalid value for " + variable + ": " + e.getMessage());
        }
    }

    /** A file of variables with Windows line ends would otherwise name a place where no service locks. */
    private static String unpadded(String text) {
        if (!text.equals(text.strip())) {
            throw new TypeConversionException(
                    Text.quoted(text) + " starts or ends with white space. If that is meant, give it as an option");
        }
        return text;
    }

    private static boolean truth(String text) {
        if (!text.matches("(?i)true|false|1|0")) {
            throw new TypeConversionException("'" + text + "' is neither true nor false");
        }
        return text.matches("(?i)true|1");
    }

    /** An editor adds a line break, and on Windows perhaps a byte order mark. */
    @SuppressWarnings("UnusedException")
    private static String read(Path file) {
        try {
            return Files.readString(file).replaceAll("^\uFEFF|[\r\n]+\\z", "");
        } catch (IOException e) {
            // Its name is not shown, since the password itself may have been given in its place.
            throw Exit.badInput("The password file "
                    + (e instanceof NoSuchFileException ? "does not exist" : "cannot be read, or is not UTF-8 text"));
        }
    }
}
