package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spi.LockBackend;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/** The locks that the starter makes: the default one, unless the application has its own, and the named ones. */
@Configuration(proxyBeanMethods = false)
@Import(NamedLocks.class)
final class LockConfiguration {
    static final String BACKEND_BEAN = "holdfastBackend";
    static final String LOCK_BEAN = "distributedLock";

    @Bean(BACKEND_BEAN)
    @ConditionalOnMissingBean({DistributedLock.class, LockBackend.class})
    LockBackend holdfastBackend(HoldfastProperties properties, ApplicationContext context) {
        return LockFactory.backend(LockSettings.ofDefault(properties, context.getEnvironment()), context);
    }

    @Bean(LOCK_BEAN)
    @ConditionalOnMissingBean
    DistributedLock distributedLock(HoldfastProperties properties, LockBackend backend, ApplicationContext context) {
        return LockFactory.lock(LockSettings.ofDefault(properties, context.getEnvironment()), backend, context);
    }

    /** Whoever asks for this waits for Flyway, Liquibase and {@code schema.sql}. Only the SQL backend does. */
    @Bean
    @Lazy
    @DependsOnDatabaseInitialization
    DatabaseReady holdfastDatabaseReady() {
        return new DatabaseReady();
    }

    record DatabaseReady() {}
}
