package dev.holdfast.lock.spring;

import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.spi.LockBackend;
import java.util.Objects;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationContext;

/** Makes the SQL backend, on a pool that the application cannot exhaust unless it asks to share its own. */
final class JdbcSetup {
    private static final Logger LOG = LoggerFactory.getLogger(JdbcSetup.class);

    private JdbcSetup() {}

    static LockBackend backend(LockSettings settings, ApplicationContext context) {
        HoldfastProperties.Jdbc values = settings.values().jdbc();
        if (values.forUpdate() && settings.values().strictOrder()) {
            throw new IllegalStateException(settings.name("strict-order") + " needs a line, which "
                    + settings.name("jdbc.for-update") + " does not keep. Switch one of them off");
        }
        // A migration may make the lock's table, and Flyway refuses to start on a schema that is not empty.
        context.getBean(LockConfiguration.DatabaseReady.class);
        if (values.shareDataSource()) {
            return configure(JdbcBackend.builder(shared(settings, context)), settings)
                    .build();
        }
        int size = Objects.requireNonNullElse(values.poolSize(), values.forUpdate() ? 32 : 4);
        if (size < 1) {
            throw new IllegalArgumentException(
                    settings.name("jdbc.pool-size") + " is " + size + ", but must be at least 1");
        }
        JdbcAddresses addresses = JdbcAddresses.find(settings, context);
        JdbcAddress address = addresses.meant();
        if (addresses.earlier() != null || !address.isOnlyUrl()) {
            return new PooledBackend(settings, addresses, size);
        }
        return configure(JdbcBackend.builder(address.place().getJdbcUrl(), null, null), settings)
                .login(
                        () -> address.login().get().user(),
                        () -> address.login().get().password())
                .poolSize(size)
                .build();
    }

    static JdbcBackend.Builder configure(JdbcBackend.Builder builder, LockSettings settings) {
        HoldfastProperties.Jdbc values = settings.values().jdbc();
        builder.createTable(values.createTable());
        if (values.forUpdate()) {
            builder.forUpdate();
        }
        settings.apply("jdbc.table", values.table(), builder::table);
        return builder;
    }

    private static DataSource shared(LockSettings settings, ApplicationContext context) {
        HoldfastProperties.Jdbc values = settings.values().jdbc();
        String sharing = settings.name("jdbc.share-data-source") + " is on";
        if (values.url() != null || values.username() != null || values.poolSize() != null) {
            throw new IllegalStateException(sharing + ", so the lock has no pool of its own for "
                    + settings.name("jdbc.url") + ", username or pool-size to apply to");
        }
        if (values.password() != null) {
            LOG.warn("{} is set but not used, since {}", settings.name("jdbc.password"), sharing);
        }
        DataSource source = context.getBeanProvider(DataSource.class).getIfUnique();
        if (source == null) {
            throw new IllegalStateException(sharing + ", which needs one DataSource bean, or a @Primary one");
        }
        return source;
    }
}
