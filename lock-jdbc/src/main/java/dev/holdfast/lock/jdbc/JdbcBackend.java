package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Keeps locks in PostgreSQL, MySQL, MariaDB or H2, in one of two ways that do not exclude each other.
 *
 * <ul>
 *   <li>{@link #of(DataSource)}, the version column, keeps each key's line in a row. It serves every lock type, and
 *       holds no connection between statements.
 *   <li>{@link #forUpdate(DataSource)} holds a key as an open transaction. It serves exclusive locks only, and takes one
 *       connection for each key that is held or awaited.
 * </ul>
 *
 * <p>Statements run on the backend's own threads, so they never join the caller's transaction. The JDBC driver is yours
 * to put on the class path.
 */
public final class JdbcBackend implements LockBackend {
    final Schema schema;

    private final Pool.Source source;
    private final Duration sweepAfter;

    private JdbcBackend(Builder builder) {
        this.source = builder.source();
        this.schema = new Schema(builder.kind, builder.table, builder.createTable);
        this.sweepAfter = builder.sweepAfter;
    }

    /** Returns the version-column backend on your pool, which it never closes. */
    public static JdbcBackend of(DataSource dataSource) {
        return builder(dataSource).build();
    }

    /** Returns the version-column backend on a pool of its own, of at most 4 connections. */
    public static JdbcBackend of(String url, @Nullable String user, @Nullable String password) {
        return builder(url, user, password).build();
    }

    /** Returns the {@code FOR UPDATE} backend on your pool, which it never closes. */
    public static JdbcBackend forUpdate(DataSource dataSource) {
        return builder(dataSource).forUpdate().build();
    }

    /** Returns the {@code FOR UPDATE} backend on a pool of its own, of at most 32 connections. */
    public static JdbcBackend forUpdate(String url, @Nullable String user, @Nullable String password) {
        return builder(url, user, password).forUpdate().build();
    }

    /** Starts a backend on your pool, which it never closes. */
    public static Builder builder(DataSource dataSource) {
        return new Builder(Arguments.present("dataSource", dataSource), "");
    }

    /** Starts a backend on a pool of its own. The user and password may be null if the URL has them. */
    public static Builder builder(String url, @Nullable String user, @Nullable String password) {
        String stripped = Arguments.present("url", url).strip();
        UrlSource.schemeOf(stripped);
        return new Builder(null, stripped).login(() -> user, () -> password);
    }

    @Override
    public LockStore open(StoreSettings settings) {
        if (isForUpdate() && settings.strictOrder()) {
            throw ForUpdateStore.unsupported("strictOrder()");
        }
        Use use = isForUpdate() ? Use.FOR_UPDATE : Use.VERSION_COLUMN;
        StartCheck check = new StartCheck(schema, use, settings.namespace(), settings.lease(), settings.storeTimeout());
        return start(check, passed -> {
            Database database = passed.database();
            return isForUpdate()
                    ? new ForUpdateStore(database, passed.report(), settings)
                    : Journal.open(journal(passed), database.threads, settings, check.limit());
        });
    }

    /** Creates no table, takes no trial lock, and sweeps nothing. A missing table is a failure. */
    @Override
    public LockStore openToInspect(StoreSettings settings) {
        if (isForUpdate()) {
            throw ForUpdateStore.unsupported("inspectOnly()");
        }
        return new StartCheck(
                        schema, Use.VERSION_COLUMN, settings.namespace(), settings.lease(), settings.storeTimeout())
                .onlyLooking()
                .run(source, passed -> Journal.openToInspect(journal(passed), passed.database().threads, settings));
    }

    private SqlJournal journal(StartCheck.Passed passed) {
        return new SqlJournal(passed.database(), passed.report(), new SqlMemos(passed.database(), schema, sweepAfter));
    }

    boolean isForUpdate() {
        return schema.kind == Schema.Kind.ROW_LOCK;
    }

    <T extends AutoCloseable> T start(StartCheck check, Function<StartCheck.Passed, T> user) {
        return check.run(source, passed -> {
            Database database = passed.database();
            try {
                Sweeper sweeper = new Sweeper(database, database.dialect, schema.kind, sweepAfter);
                AtomicBoolean tried = new AtomicBoolean(); // the trial's rows count as idle, and must stay meanwhile
                database.threads.loop("sweeper", () -> tried.get() ? sweeper.run() : database.staysOpenFor(100));
                T opened = user.apply(passed);
                tried.set(true);
                return opened;
            } catch (Throwable e) {
                database.disconnect();
                throw e;
            }
        });
    }

    /** The settings of a {@link JdbcBackend}. */
    public static final class Builder {
        private final @Nullable DataSource given;
        private final String url;
        private UrlSource.Login login = new UrlSource.Login(() -> null, () -> null);
        private int poolSize;
        private Schema.Kind kind = Schema.Kind.LINE;
        private @Nullable SqlName table;
        private boolean createTable = true;
        private Duration sweepAfter = Duration.ofMinutes(10);

        private Builder(@Nullable DataSource given, String url) {
            this.given = given;
            this.url = url;
        }

        /** Chooses the {@code FOR UPDATE} backend. The default is the version column. */
        public Builder forUpdate() {
            this.kind = Schema.Kind.ROW_LOCK;
            return this;
        }

        /**
         * Names the table, as {@code name} or {@code schema.name}. The default is {@code holdfast_lock}, or {@code
         * holdfast_row_lock} with {@link #forUpdate()}. A name is read as in SQL: put a part in double quotes to keep
         * its letter case. A name without a schema is looked up once, at the start.
         */
        public Builder table(String table) {
            this.table = SqlName.table(table);
            return this;
        }

        /** Says whether a missing table is created, which is the default. If not, building the lock fails, or for the
         * table of memos, each call that needs it. */
        public Builder createTable(boolean createTable) {
            this.createTable = createTable;
            return this;
        }

        /**
         * Sets the most connections of the backend's own pool. The default is 4, or 32 with {@link #forUpdate()}.
         *
         * @throws IllegalStateException if the backend is on your pool
         */
        public Builder poolSize(int poolSize) {
            requireOwnPool("poolSize");
            if (poolSize < 1) {
                throw new IllegalArgumentException("poolSize is " + poolSize + ", but must be at least 1");
            }
            this.poolSize = poolSize;
            return this;
        }

        /**
         * Replaces the user and password with ones that are asked for at each new connection, on a thread of the
         * backend's, so that they can be rotated. Either may answer null if the URL has it.
         *
         * @throws IllegalStateException if the backend is on your pool
         */
        public Builder login(Supplier<@Nullable String> user, Supplier<@Nullable String> password) {
            requireOwnPool("login");
            this.login = new UrlSource.Login(Arguments.present("user", user), Arguments.present("password", password));
            return this;
        }

        private void requireOwnPool(String setting) {
            if (given != null) {
                throw new IllegalStateException(
                        setting + " is for a backend that was given a URL. Set it on your DataSource instead");
            }
        }

        private Pool.Source source() {
            return given != null ? Pool.given(given) : Pool.at(url, login, poolSize > 0 ? poolSize : kind.connections);
        }

        /** Sets how long a row is idle before it is swept. It must be far longer than any statement can run. */
        Builder sweepAfter(Duration sweepAfter) {
            this.sweepAfter = sweepAfter;
            return this;
        }

        /** Returns the backend. It connects when a lock is built over it. */
        public JdbcBackend build() {
            return new JdbcBackend(this);
        }
    }
}
