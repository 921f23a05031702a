package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.integration.support.locks.LockRegistry;

/** Provides Spring Integration's registry over the default lock, unless the application has a registry. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(LockRegistry.class)
final class IntegrationConfiguration {

    @Bean
    @ConditionalOnMissingBean(LockRegistry.class)
    @Conditional(ContextLocks.HasDefault.class)
    HoldfastLockRegistry holdfastLockRegistry(DistributedLock lock) {
        return new HoldfastLockRegistry(lock, "");
    }
}
