package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.support.SimpleCacheManager;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authorization.method.AuthorizationManagerBeforeMethodInterceptor;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** The lock's place among Spring's other advice, with all of it switched on at its default order. */
class AdviceOrderTest {
    private final FakeLockStore store = new FakeLockStore();
    private final Steps steps = new Steps(store.newClient(), new CopyOnWriteArrayList<>());

    /** Records each step, with what was held at it. */
    record Steps(DistributedLock other, List<String> taken) {
        void add(String step) {
            taken.add(step + " " + Contexts.heldKeys(other));
        }
    }

    record Paid() {}

    @Configuration(proxyBeanMethods = false)
    @EnableTransactionManagement
    @EnableRetry
    @EnableCaching
    @EnableAsync
    @EnableScheduling
    static class Everything {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor preAuthorize() {
            return AuthorizationManagerBeforeMethodInterceptor.preAuthorize();
        }

        @Bean
        CacheManager caches(Steps steps) {
            SimpleCacheManager caches = new SimpleCacheManager();
            caches.setCaches(List.of(new ConcurrentMapCache("prices") {
                @Override
                protected Object lookup(Object key) {
                    steps.add("lookup");
                    return super.lookup(key);
                }

                @Override
                public void put(Object key, Object value) {
                    steps.add("put");
                    super.put(key, value);
                }
            }));
            return caches;
        }

        @Bean
        AbstractPlatformTransactionManager transactions(Steps steps) {
            return new AbstractPlatformTransactionManager() {
                @Override
                protected Object doGetTransaction() {
                    return new Object();
                }

                @Override
                protected void doBegin(Object transaction, TransactionDefinition terms) {
                    steps.add("begin");
                }

                @Override
                protected void doCommit(DefaultTransactionStatus status) {
                    steps.add("commit");
                }

                @Override
                protected void doRollback(DefaultTransactionStatus status) {
                    steps.add("rollback");
                }
            };
        }
    }

    static class Service {
        @Autowired
        Steps steps;

        @Autowired
        ApplicationEventPublisher events;

        @WithLock(key = "'k'")
        @Retryable(backoff = @Backoff(1))
        @Transactional
        public void retried(Runnable attempt) {
            attempt.run();
        }

        @WithLock(key = "'k'")
        @Cacheable("prices")
        public String cached() {
            steps.add("method");
            return "price";
        }

        @WithLock(key = "'k'", timeout = "30s")
        @Async
        @Transactional
        public void async() {
            steps.add("method");
        }

        @WithLock(key = "'k'", timeout = "0")
        @PreAuthorize("#allowed")
        public void secured(boolean allowed) {
            steps.add("method");
        }

        @WithLock(key = "'k'")
        @Transactional
        public void pay() {
            events.publishEvent(new Paid());
        }
    }

    static class Listeners {
        @Autowired
        Steps steps;

        @WithLock(key = "'before'")
        @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
        public void before(Paid event) {
            steps.add("before");
        }

        @WithLock(key = "'after'")
        @TransactionalEventListener
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void after(Paid event) {
            steps.add("after");
        }
    }

    static class Nightly {
        @Autowired
        Steps steps;

        @WithLock(key = "'k'", skipIfHeld = true)
        @Scheduled(initialDelay = 0, fixedDelay = 3_600_000)
        @Transactional
        public void run() {
            steps.add("method");
        }
    }

    @AfterEach
    void closeStore() {
        store.close();
    }

    private void with(Consumer<Service> scenario, Class<?>... more) {
        Contexts.over(store)
                .withBean(Steps.class, () -> steps)
                .withUserConfiguration(Everything.class, Service.class)
                .withUserConfiguration(more)
                .run(context -> scenario.accept(context.getBean(Service.class)));
    }

    @Test
    void springRetryRepeatsTheTransactionUnderOneHold() {
        List<Long> tokens = new CopyOnWriteArrayList<>();
        with(service -> service.retried(() -> {
            tokens.add(CurrentLock.handle().fencingToken());
            if (tokens.size() == 1) {
                throw new ArithmeticException();
            }
        }));
        assertThat(steps.taken()).containsExactly("begin [k]", "rollback [k]", "begin [k]", "commit [k]");
        assertThat(tokens).hasSize(2).containsOnly(tokens.get(0));
    }

    @Test
    void noRetryBeginsOnALostHold() {
        AtomicInteger attempts = new AtomicInteger();
        with(service -> assertThatThrownBy(() -> service.retried(() -> {
                    if (attempts.incrementAndGet() == 1) {
                        store.loseHold("k");
                    }
                }))
                .isInstanceOf(LockLostException.class));
        assertThat(attempts).hasValue(1);
    }

    @Test
    void cacheIsReadAndFilledUnderTheLock() {
        with(service -> {
            service.cached();
            service.cached();
        });
        assertThat(steps.taken()).containsExactly("lookup [k]", "method [k]", "put [k]", "lookup [k]");
    }

    @Test
    void asyncMethodWaitsAndHoldsOnItsExecutor() {
        with(service -> {
            try (LockHandle busy = steps.other().acquire("k", Duration.ZERO)) {
                service.async();
                await().until(() -> steps.other().inspect("k").waiters().size() == 1);
                assertThat(steps.taken()).isEmpty();
            }
            await().until(() -> steps.taken().size() == 3);
        });
        assertThat(steps.taken()).containsExactly("begin [k]", "method [k]", "commit [k]");
    }

    @Test
    void scheduledMethodIsCalledThroughTheLock() {
        with(service -> await().until(() -> steps.taken().size() == 3), Nightly.class);
        assertThat(steps.taken()).containsExactly("begin [k]", "method [k]", "commit [k]");
    }

    @Test
    void refusedCallerNeverAsksForTheKey() {
        with(service -> {
            service.secured(true);
            steps.other().acquire("k", Duration.ZERO);
            assertThatThrownBy(() -> service.secured(false)).isInstanceOf(AccessDeniedException.class);
        });
        assertThat(steps.taken()).containsExactly("method [k]");
    }

    @Test
    void transactionalListenersLockInTheirPhaseUnderThePublishersHold() {
        with(
                service -> {
                    service.pay();
                    steps.add("returned");
                },
                Listeners.class);
        assertThat(steps.taken())
                .containsExactly(
                        "begin [k]",
                        "before [before, k]",
                        "commit [before, k]",
                        "begin [after, before, k]",
                        "after [after, before, k]",
                        "commit [after, before, k]",
                        "returned []");
    }
}
