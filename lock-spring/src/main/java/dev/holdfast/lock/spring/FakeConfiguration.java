package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** With {@code holdfast.backend=fake}, makes the starter's locks clients of a {@link FakeLockStore} bean. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(FakeLockStore.class)
@ConditionalOnProperty(name = "holdfast.backend", havingValue = "fake")
final class FakeConfiguration {

    @Bean
    @ConditionalOnMissingBean
    FakeLockStore holdfastFakeStore() {
        return new FakeLockStore();
    }

    /** Is the client itself, so that a test can pass it to {@link FakeLockStore#crash}. */
    @Bean(LockConfiguration.LOCK_BEAN)
    @ConditionalOnMissingBean
    DistributedLock fakeLock(FakeLockStore store, HoldfastProperties properties, ApplicationContext context) {
        LockSettings settings = LockSettings.ofDefault(properties, context.getEnvironment());
        return store.newClient(builder -> LockFactory.configure(builder, settings, context));
    }

    /** A named lock gets a namespace of its own, since its real store need not be the default lock's. */
    static DistributedLock named(LockSettings settings, ApplicationContext context) {
        return context.getBean(FakeLockStore.class)
                .newClient(builder ->
                        LockFactory.configure(builder, settings, context).namespace(settings.prefix()));
    }
}
