package dev.holdfast.lock.spring;

import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Advisor;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.transaction.interceptor.BeanFactoryTransactionAttributeSourceAdvisor;
import org.springframework.util.function.SingletonSupplier;

/** Wires the two annotations. These beans are made before all others, so they look the lock up only at the first call. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(AnnotationConfiguration.Proxies.class)
final class AnnotationConfiguration {
    /** Inside Spring Security's method checks, so that a caller who is refused never holds a key. */
    private static final int ORDER = 1_000;

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static TransactionWatcher holdfastTransactionWatcher() {
        return new TransactionWatcher();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Jobs holdfastJobs() {
        return new Jobs();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockedMethods holdfastLockedMethods(
            ConfigurableListableBeanFactory beans, Jobs jobs, Environment environment) {
        return new LockedMethods(
                beans, jobs, HoldfastProperties.from(environment).timeout());
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ProxyChecks holdfastProxyChecks(ConfigurableListableBeanFactory beans, LockedMethods methods) {
        return new ProxyChecks(beans, methods);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor holdfastAdvisor(
            ObjectProvider<LockedMethods> methods,
            ObjectProvider<BeanFactoryTransactionAttributeSourceAdvisor> transactions) {
        LockAdvisor advisor = new LockAdvisor(new LockInterceptor(SingletonSupplier.of(methods::getObject)));
        // Outside the transaction advice, wherever the application has put that.
        long outside = transactions.stream()
                .mapToLong(other -> other.getOrder() - 1L)
                .min()
                .orElse(ORDER);
        advisor.setOrder((int) Math.max(Ordered.HIGHEST_PRECEDENCE + 2L, Math.min(ORDER, outside)));
        return advisor;
    }

    /** Has the lowest precedence and is defined after the transaction advice, so it runs inside that and any retry. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Advisor holdfastInnerAdvisor(ObjectProvider<LockedMethods> provider) {
        Supplier<LockedMethods> methods = SingletonSupplier.of(provider::getObject);
        return new LockAdvisor(invocation -> {
            LockedMethod method = methods.get().get(invocation);
            if (method.returns().isReactive()) {
                return ReactiveCalls.guardOwnTransaction(method, invocation.proceed());
            }
            if (!CurrentLock.holds().isEmpty()) { // other advice may have changed threads
                CurrentLock.handle().ensureHeld(); // no attempt begins on a hold that is lost
            }
            return invocation.proceed();
        });
    }

    private static final class LockAdvisor extends StaticMethodMatcherPointcutAdvisor {
        private static final long serialVersionUID = 1;

        LockAdvisor(MethodInterceptor interceptor) {
            super(interceptor);
            setClassFilter(type -> AnnotationUtils.isCandidateClass(type, WithLock.class));
        }

        @Override
        public boolean matches(Method method, Class<?> targetClass) {
            return LockAnnotations.apply(method, targetClass);
        }
    }

    /** With {@code spring.aop.auto=false} the annotation would otherwise do nothing, and say nothing. */
    static final class Proxies implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
