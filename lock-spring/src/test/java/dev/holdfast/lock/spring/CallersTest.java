package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import kotlinx.coroutines.Job;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.PriorityOrdered;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** Whoever calls an annotated method, it locks, or the application is told. */
@ExtendWith(OutputCaptureExtension.class)
class CallersTest {

    static class Init {
        @PostConstruct
        @WithLock(key = "'a'")
        public void run() {}
    }

    static class Destroy {
        @PreDestroy
        @WithLock(key = "'a'")
        public void run() {}
    }

    static class Injected {
        @Autowired
        @WithLock(key = "'a'")
        public void run(DistributedLock lock) {}
    }

    static class Initializing implements InitializingBean {
        @Override
        @WithLock(key = "'a'")
        public void afterPropertiesSet() {}
    }

    static class Disposable implements DisposableBean {
        @Override
        @WithLock(key = "'a'")
        public void destroy() {}
    }

    static class Named implements BeanNameAware {
        @Override
        @WithLock(key = "'a'")
        public void setBeanName(String name) {}
    }

    static class Closeable implements AutoCloseable {
        @Override
        @WithLock(key = "'a'")
        public void close() {}
    }

    static class Plain {
        @WithLock(key = "'a'")
        public int holds() {
            return CurrentLock.holds().size();
        }

        @WithLock(key = "'a'")
        public void shutdown() {}
    }

    static class InitMethod {
        @Bean(initMethod = "holds", destroyMethod = "")
        Plain plain() {
            return new Plain();
        }
    }

    static class InferredDestroyMethod {
        @Bean
        Plain plain() {
            return new Plain();
        }
    }

    static class Early {
        static class Processor implements BeanPostProcessor, PriorityOrdered {
            @Override
            public int getOrder() {
                return 0;
            }
        }

        @Bean(destroyMethod = "")
        static Plain plain() {
            return new Plain();
        }

        @Bean
        static Processor processor(Plain plain) {
            return new Processor();
        }
    }

    @EnableScheduling
    static class ScheduledInACycle {
        @Autowired
        ScheduledInACycle self;

        @Scheduled(cron = "0 0 3 * * *")
        @WithLock(key = "'a'")
        public void run() {}
    }

    static class KotlinJob {
        @WithLock(key = "'a'")
        public Job run() {
            throw new AssertionError();
        }
    }

    static class Product implements FactoryBean<KotlinJob> {
        @Override
        public KotlinJob getObject() {
            return new KotlinJob();
        }

        @Override
        public Class<?> getObjectType() {
            return KotlinJob.class;
        }
    }

    static class NotInItsInterface implements Runnable {
        @Override
        public void run() {}

        @WithLock(key = "'a'")
        public void debit() {}
    }

    private static ApplicationContextRunner application() {
        return Contexts.inMemory()
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class))
                .withAllowCircularReferences(true);
    }

    static Stream<Arguments> withoutTheProxy() {
        return Stream.of(
                Arguments.of(Init.class, "Init.run: the container calls it"),
                Arguments.of(Destroy.class, "Destroy.run: the container calls it"),
                Arguments.of(Injected.class, "Injected.run: the container calls it"),
                Arguments.of(Initializing.class, "afterPropertiesSet: the container calls it"),
                Arguments.of(Disposable.class, "destroy: the container calls it"),
                Arguments.of(Named.class, "setBeanName: the container calls it"),
                Arguments.of(Closeable.class, "close: the container calls it"),
                Arguments.of(InitMethod.class, "Plain.holds: the container calls it"),
                Arguments.of(InferredDestroyMethod.class, "Plain.shutdown: the container calls it"),
                Arguments.of(Early.class, "\"plain\" has no proxy that locks"),
                Arguments.of(ScheduledInACycle.class, "is in a dependency cycle"),
                Arguments.of(KotlinJob.class, "outlast the lock"));
    }

    @ParameterizedTest
    @MethodSource("withoutTheProxy")
    void methodThatWouldRunUnlockedStopsStartUp(Class<?> bean, String reason) {
        application()
                .withUserConfiguration(bean)
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll("@WithLock on ", reason));
    }

    @Test
    void readyMadeSingletonStopsStartUp() {
        ApplicationContextRunner runner = application()
                .withInitializer(context -> context.getBeanFactory().registerSingleton("plain", new Plain()));
        runner.run(context -> assertThat(context).getFailure().hasMessageContaining("registered ready-made"));
    }

    @Test
    void productOfAFactoryBeanIsChecked() {
        application()
                .withBean(Product.class)
                .run(context -> assertThatThrownBy(() -> context.getBean(KotlinJob.class))
                        .hasStackTraceContaining("outlast the lock"));
    }

    @Test
    void methodThatAnInterfaceProxyLacksStopsStartUp() {
        Contexts.inMemory()
                .withBean(NotInItsInterface.class)
                .run(context ->
                        assertThat(context).getFailure().hasMessageContaining("only the methods of its interfaces"));
    }

    static class InACycle implements ApplicationListener<ContextRefreshedEvent>, SmartInitializingSingleton {
        static final List<String> CALLS = new CopyOnWriteArrayList<>();

        @Autowired
        InACycle self;

        @Override
        @WithLock(key = "'a'")
        public void afterSingletonsInstantiated() {
            CALLS.add("singletons " + CurrentLock.holds().size());
        }

        @Override
        @WithLock(key = "'a'")
        public void onApplicationEvent(ContextRefreshedEvent event) {
            CALLS.add("listener " + CurrentLock.holds().size());
        }

        @EventListener(ContextRefreshedEvent.class)
        @WithLock(key = "'a'")
        public void refreshed() {
            CALLS.add("annotated " + CurrentLock.holds().size());
        }
    }

    @Test
    void listenersOfABeanInACycleLock() {
        application()
                .withBean(InACycle.class)
                .run(context -> assertThat(InACycle.CALLS)
                        .containsExactlyInAnyOrder("singletons 1", "listener 1", "annotated 1"));
    }

    static class Scopes {
        @Bean
        @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
        Plain scoped() {
            return new Plain();
        }

        @Bean(destroyMethod = "")
        @Lazy
        Plain lazy() {
            return new Plain();
        }
    }

    @Test
    void scopedAndLazyBeansLock() {
        application().withUserConfiguration(Scopes.class).run(context -> {
            assertThat(context.getBean("scoped", Plain.class).holds()).isEqualTo(1);
            assertThat(context.getBean("lazy", Plain.class).holds()).isEqualTo(1);
        });
    }

    static class CallsItself {
        @Autowired
        CallsItself self;

        @WithLock(key = "'a:' + #id")
        public void debit(long id) {}

        public void directly() {
            debit(1);
        }

        public void inALambda(List<Long> ids) {
            ids.forEach(id -> debit(id + 1));
        }

        public void byReference(List<Long> ids) {
            ids.forEach(this::debit);
        }

        public void throughItsProxy(List<Long> ids) {
            self.debit(1);
            ids.forEach(self::debit);
        }

        @WithLock(key = "'a:' + #id")
        public void underTheSameKey(long id) {
            debit(id);
        }

        @WithLock(key = "'a'")
        public List<CompletableFuture<String>> futures() {
            return List.of();
        }
    }

    @Test
    void callWithinTheBeanAndWorkInsideAResultAreWarnedOf(CapturedOutput log) {
        application()
                .withBean(CallsItself.class)
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(log.getErr())
                .containsOnlyOnce("CallsItself.debit: directly() calls it")
                .contains("inALambda() calls it", "byReference() calls it", "CallsItself.futures: it returns")
                .doesNotContain("throughItsProxy", "underTheSameKey");
    }
}
