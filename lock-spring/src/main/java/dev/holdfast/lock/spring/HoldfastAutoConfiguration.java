package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockListener;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.ConfigurableEnvironment;

/** Provides a {@link DistributedLock}, a {@link LockTemplate} and {@link WithLock}. The application's own beans win. */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration",
            "org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration"
        })
@EnableConfigurationProperties(HoldfastProperties.class)
@Import({ // in this order, since the conditions of each look at the beans of those before it
    FakeConfiguration.class,
    LockConfiguration.class,
    AnnotationConfiguration.class,
    ActuatorConfiguration.class,
    IntegrationConfiguration.class,
    TtlRegistryConfiguration.class
})
@ImportRuntimeHints(HoldfastHints.class)
public final class HoldfastAutoConfiguration {

    HoldfastAutoConfiguration() {}

    @Bean
    static SettingsCheck holdfastSettingsCheck(ConfigurableEnvironment environment) {
        return new SettingsCheck(environment);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ConfigurationPropertiesBindHandlerAdvisor holdfastDurations() {
        return SpacedDurations::new;
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ContextLocks holdfastContextLocks(ConfigurableListableBeanFactory beans) {
        return new ContextLocks(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockEvents holdfastLockEvents(ApplicationContext context, ContextLocks locks) {
        return new LockEvents(context, locks);
    }

    /** For a lock that is no bean, or cannot add a listener once it is built. */
    @Bean
    LockListener holdfastLossPublisher(LockEvents events) {
        return events.byHand();
    }

    @Bean
    @ConditionalOnMissingBean
    @Conditional(ContextLocks.HasDefault.class)
    LockTemplate lockTemplate(DistributedLock lock, ConfigurableListableBeanFactory beans) {
        return LockTemplate.forBean(lock, beans);
    }

    @Bean
    LockDrain holdfastDrain(ApplicationContext context, ContextLocks locks, HoldfastProperties properties) {
        return new LockDrain(context, locks, properties.shutdownGrace());
    }
}
