package dev.holdfast.lock.kotlin

import dev.holdfast.lock.LockLostException
import dev.holdfast.lock.spring.CurrentLock
import dev.holdfast.lock.spring.WithLock
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.toList
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import org.springframework.boot.builder.SpringApplicationBuilder
import org.springframework.context.ApplicationContextInitializer
import org.springframework.context.ConfigurableApplicationContext
import org.springframework.transaction.TransactionDefinition
import org.springframework.transaction.annotation.EnableTransactionManagement
import org.springframework.transaction.annotation.Transactional
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager
import org.springframework.transaction.reactive.GenericReactiveTransaction
import org.springframework.transaction.reactive.TransactionSynchronizationManager
import reactor.core.publisher.Mono
import java.lang.reflect.Proxy
import java.util.concurrent.CopyOnWriteArrayList

/** Reactive transactions, behind an interface's proxy. */
class SpringTransactionTest : OnFake() {
    interface Ledger {
        suspend fun post(work: () -> Unit): Long

        fun replay(work: () -> Unit): Flow<Long>
    }

    @EnableAutoConfiguration
    @EnableTransactionManagement
    open class Books : Ledger {
        @Transactional
        @WithLock(key = ["'k'"])
        override suspend fun post(work: () -> Unit): Long = write(work)

        @Transactional
        @WithLock(key = ["'k'"])
        override fun replay(work: () -> Unit): Flow<Long> = flow { emit(write(work)) }

        private suspend fun write(work: () -> Unit): Long {
            delay(1)
            work()
            return CurrentLock.handle().fencingToken()
        }
    }

    private val ends = CopyOnWriteArrayList<String>()
    private val transactions =
        object : AbstractReactiveTransactionManager() {
            override fun doGetTransaction(manager: TransactionSynchronizationManager) = Any()

            override fun doBegin(
                manager: TransactionSynchronizationManager,
                transaction: Any,
                definition: TransactionDefinition,
            ): Mono<Void> = Mono.empty()

            override fun doCommit(
                manager: TransactionSynchronizationManager,
                status: GenericReactiveTransaction,
            ): Mono<Void> = Mono.fromRunnable { ends.add(if (isFree("k")) "bare commit" else "commit") }

            override fun doRollback(
                manager: TransactionSynchronizationManager,
                status: GenericReactiveTransaction,
            ): Mono<Void> = Mono.fromRunnable { ends.add("rollback") }
        }
    private val context =
        SpringApplicationBuilder(Books::class.java)
            .properties("spring.main.banner-mode=off", "holdfast.shutdown-grace=0s", "spring.aop.proxy-target-class=false")
            .initializers(
                ApplicationContextInitializer<ConfigurableApplicationContext> {
                    it.beanFactory.registerSingleton("lock", lock)
                    it.beanFactory.registerSingleton("transactions", transactions)
                },
            ).run()
    private val ledger = context.getBean(Ledger::class.java)

    @AfterEach
    fun closeContext() = context.close()

    @Test
    fun suspendingFunctionCommitsOnlyUnderItsLock() =
        test {
            assertThat(Proxy.isProxyClass(ledger.javaClass)).isTrue()
            assertThat(ledger.post {}).isPositive()
            assertThrows<LockLostException> { ledger.post { store.loseHold("k") } }
            assertThat(ends).containsExactly("commit", "rollback")
        }

    @Test
    fun flowCommitsOnlyUnderItsLock() =
        test {
            assertThat(ledger.replay {}.toList()).hasSize(1)
            assertThrows<LockLostException> { ledger.replay { store.loseHold("k") }.toList() }
            assertThat(ends).containsExactly("commit", "rollback")
        }
}
