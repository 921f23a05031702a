package dev.holdfast.lock.spring;

import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Wires metrics, health and the endpoint, each where its library is on the class path. */
@Configuration(proxyBeanMethods = false)
final class ActuatorConfiguration {
    static final String HEALTH_BEAN = "holdfastHealthIndicator";

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static final class Metrics {
        @Bean
        LockMetrics holdfastMetrics(ContextLocks locks, Jobs jobs, LockEvents events) {
            LockMetrics metrics = new LockMetrics(locks, new JobMetrics(jobs));
            events.subscribe(metrics::record);
            return metrics;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(Endpoint.class)
    static final class Endpoints {
        @Bean
        LockEndpoint holdfastEndpoint(ContextLocks locks, Jobs jobs, HoldfastProperties properties) {
            return properties.endpoint().forceRelease()
                    ? new ReleasingLockEndpoint(locks, jobs)
                    : new LockEndpoint(locks, jobs);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    @Conditional(HealthIsOn.class)
    @ConditionalOnMissingBean(name = HEALTH_BEAN)
    static final class HealthOnBoot4 {
        @Bean(HEALTH_BEAN)
        HealthIndicator holdfastHealthIndicator(ContextLocks locks) {
            return () -> {
                StoreHealth health = StoreHealth.of(locks);
                return Health.status(health.status())
                        .withDetails(health.details())
                        .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = Boot3Health.INDICATOR)
    @Conditional(HealthIsOn.class)
    @ConditionalOnMissingBean(name = HEALTH_BEAN)
    static final class HealthOnBoot3 {
        /** A factory bean is made early, to learn its type, so it looks the locks up only when it is asked. */
        @Bean(HEALTH_BEAN)
        static Boot3Health holdfastHealthIndicator(ObjectProvider<ContextLocks> locks) {
            return new Boot3Health(() -> StoreHealth.of(locks.getObject()));
        }
    }

    /** Boot's own condition for this is in a different package in each generation. */
    static final class HealthIsOn implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            Environment environment = context.getEnvironment();
            boolean byDefault = environment.getProperty("management.health.defaults.enabled", Boolean.class, true);
            return environment.getProperty("management.health.holdfast.enabled", Boolean.class, byDefault);
        }
    }
}
