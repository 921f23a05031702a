package dev.holdfast.lock.cli;

import static picocli.CommandLine.ScopeType.INHERIT;

import dev.holdfast.lock.DistributedLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** Where the locks are. Every command takes these options, and reads a variable for one that is not given. */
final class StoreOptions {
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
        return setting(namespace, "NAMESPACE", text -> text);
    }

    Optional<String> table() {
        return setting(table, "TABLE", text -> text);
    }

    Optional<String> prefix() {
        return setting(prefix, "PREFIX", text -> text);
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
        Optional<String> password = setting(passwordFile, "PASSWORD_FILE", Path::of)
                .map(StoreOptions::read)
                .or(() -> Optional.ofNullable(invocation.variable("HOLDFAST_PASSWORD")));
        password.ifPresent(secrets::add);
        return password;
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

    @SuppressWarnings("UnusedException")
    private <T> Optional<T> setting(@Nullable T given, String name, Function<String, T> parse) {
        try {
            return Optional.ofNullable(given)
                    .or(() -> Optional.ofNullable(invocation.variable("HOLDFAST_" + name))
                            .map(parse));
        } catch (TypeConversionException | NumberFormatException | InvalidPathException e) {
            throw Exit.badInput("Invalid value for HOLDFAST_" + name + ": " + e.getMessage());
        }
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
            throw Exit.badInput("The password file cannot be read: " + e);
        }
    }
}
