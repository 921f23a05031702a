package dev.holdfast.lock.spring;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;

/** Provides the registry of locks with a time to live, whose types cannot be loaded with Spring Integration 6. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.integration.support.locks.DistributedLock")
final class TtlRegistryConfiguration {

    /** As a fallback, it goes only to who asks for its kind of lock. */
    @Bean
    @Fallback
    @ConditionalOnMissingBean
    @ConditionalOnSingleCandidate(HoldfastLockRegistry.class)
    HoldfastTtlLockRegistry holdfastTtlLockRegistry(HoldfastLockRegistry registry) {
        return new HoldfastTtlLockRegistry(registry);
    }
}
