package dev.holdfast.lock.kotlin

import dev.holdfast.lock.LockLostException
import dev.holdfast.lock.spring.CurrentLock
import dev.holdfast.lock.spring.LockTemplate
import dev.holdfast.lock.spring.WithLock
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.ThreadContextElement
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.onEach
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.reactor.ReactorContext
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import org.assertj.core.api.Assertions.assertThat
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import org.springframework.boot.builder.SpringApplicationBuilder
import org.springframework.context.ApplicationContextInitializer
import org.springframework.context.ConfigurableApplicationContext
import java.io.IOException
import kotlin.coroutines.CoroutineContext
import kotlin.time.Duration
import kotlin.time.toJavaDuration

class SpringTest : OnFake() {
    @JvmInline
    value class AccountId(
        val number: Int,
    )

    @EnableAutoConfiguration
    open class Accounts {
        @WithLock(key = ["'account:' + #id"], timeout = "25s")
        open suspend fun <T> change(
            id: Int,
            work: suspend () -> T,
        ): T = work()

        @WithLock(key = ["'account:1'"], skipIfHeld = true)
        open suspend fun tidy(work: () -> Unit) = work()

        @WithLock(key = ["'account:' + #id"])
        open suspend fun token(id: Int): Long = CurrentLock.handle().fencingToken("account:$id")

        @WithLock(key = ["'account:' + #id"])
        open suspend fun next(id: AccountId): AccountId = AccountId(id.number + 1).also { CurrentLock.handle().fencingToken("account:1") }

        @WithLock(key = ["'account:1'"])
        open fun <T> watch(values: Flow<T>): Flow<T> = values

        @WithLock(key = ["'account:1'"])
        open fun history(): Flow<Long> = flow { repeat(2) { emit(withContext(Dispatchers.IO) { CurrentLock.handle().fencingToken() }) } }
    }

    private val context =
        SpringApplicationBuilder(Accounts::class.java)
            .properties("spring.main.banner-mode=off", "holdfast.shutdown-grace=0s")
            .initializers(
                ApplicationContextInitializer<ConfigurableApplicationContext> {
                    it.beanFactory.registerSingleton("lock", lock)
                },
            ).run()
    private val accounts = context.getBean(Accounts::class.java)

    @AfterEach
    fun closeContext() = context.close()

    @Test
    fun suspendingCallsOnOneThreadExcludeEachOther() =
        test {
            var balance = 0
            coroutineScope {
                repeat(30) {
                    launch {
                        accounts.change(1) {
                            val read = balance
                            delay(1)
                            balance = read + 1
                        }
                    }
                }
            }
            assertThat(balance).isEqualTo(30)
            assertThat(accounts.change(1) { null as String? }).isNull()
            assertThrows<IOException> { accounts.change(1) { throw IOException() } }
            assertThat(isFree("account:1")).isTrue()
        }

    @Test
    fun currentLockIsTheInnermostOnAnyDispatcherAndNoneOutside() =
        test {
            accounts.change(1) {
                accounts.change(2) { withContext(Dispatchers.IO) { CurrentLock.handle().fencingToken("account:2") } }
                assertThat(withContext(Dispatchers.Default) { CurrentLock.handle().fencingToken("account:1") }).isPositive()
            }
            assertThrows<IllegalStateException> { CurrentLock.handle() }
        }

    @Test
    fun lossIsThrownAndABusyKeyCanBeSkipped() =
        test {
            assertThrows<LockLostException> { accounts.change(1) { store.loseHold("account:1") } }
            var runs = 0
            accounts.tidy { runs++ }
            other.acquire("account:1", wait.toJavaDuration())
            accounts.tidy { runs++ }
            assertThat(runs).isEqualTo(1)
        }

    @Test
    fun cancelledFunctionKeepsItsKeyUntilItHasStopped() =
        test {
            val inside = CompletableDeferred<Unit>()
            val freeWhileStopping = CompletableDeferred<Boolean>()
            val job =
                launch {
                    accounts.change(1) {
                        try {
                            inside.complete(Unit)
                            awaitCancellation()
                        } finally {
                            withContext(NonCancellable) { delay(100) }
                            freeWhileStopping.complete(isFree("account:1"))
                        }
                    }
                }
            inside.await()
            job.cancel()
            assertThat(freeWhileStopping.await()).isFalse()
            other.holding("account:1", wait) {}
        }

    @Test
    fun flowIsLockedForEachCollection() =
        test {
            val history = accounts.history()
            assertThat(isFree("account:1")).isTrue()
            val first = history.toList()
            assertThat(first).hasSize(2).containsOnly(first[0])
            assertThat(history.first()).isGreaterThan(first[0])
            other.holding("account:1", wait) {}
        }

    @Test
    fun flowBehindATypeVariableIsRefused() =
        test {
            assertThat(runCatching { accounts.change(1) { flow { emit(1) } } }.exceptionOrNull()).hasMessageContaining("outlasts the lock")
            assertThat(isFree("account:1")).isTrue()
        }

    @Test
    fun templateNeedsNoTypeArguments() {
        val template = context.getBean(LockTemplate::class.java)
        assertThat(template.execute("k", wait) { it.fencingToken() }).isPositive()
        assertThat(template.tryRun("k", wait) { assertThat(isFree("k")).isFalse() }).isTrue()
        other.acquire("k", wait.toJavaDuration())
        assertThat(template.tryRun("k", Duration.ZERO) {}).isFalse()
    }

    @Test
    fun keyMayNameTheLastParameter() = test { assertThat(accounts.token(1)).isPositive() }

    @Test
    fun valueClassesPassThrough() = test { assertThat(accounts.next(AccountId(1)).number).isEqualTo(2) }

    @Test
    fun flowKeepsItsHoldBehindASlowCollector() =
        test {
            val tokens = accounts.watch(flow { repeat(300) { emit(CurrentLock.handle().fencingToken()) } })
            assertThat(tokens.onEach { delay(1) }.toList()).hasSize(300)
        }

    @Test
    fun flowMayEmitNull() = test { assertThat(accounts.watch(flowOf(1, null, 2)).toList()).containsExactly(1, null, 2) }

    @Test
    fun cancelledFlowKeepsItsKeyUntilItHasStopped() =
        test {
            val freeWhileStopping = CompletableDeferred<Boolean>()
            val values =
                flow {
                    try {
                        emit(1)
                        awaitCancellation()
                    } finally {
                        withContext(NonCancellable) { delay(200) }
                        freeWhileStopping.complete(isFree("account:1"))
                    }
                }
            accounts.watch(values).first()
            assertThat(freeWhileStopping.await()).isFalse()
            other.holding("account:1", wait) {}
        }

    /** WebFlux calls on no dispatcher, so the function starts inside its subscription. */
    @Test
    fun functionThatIsCancelledAsItStartsDoesNotRunUnlocked() =
        test {
            val caller = Job()
            val freeInside = CompletableDeferred<Boolean>()
            val cancelAtStart =
                object : ThreadContextElement<Unit> {
                    override val key = object : CoroutineContext.Key<ThreadContextElement<Unit>> {}

                    override fun updateThreadContext(context: CoroutineContext) {
                        if (context[ReactorContext] != null && caller.isActive) {
                            caller.cancel()
                            Thread.sleep(300)
                        }
                    }

                    override fun restoreThreadContext(
                        context: CoroutineContext,
                        oldState: Unit,
                    ) = Unit
                }
            launch(caller + Dispatchers.Unconfined + cancelAtStart) { accounts.change(1) { freeInside.complete(isFree("account:1")) } }
            assertThat(withTimeout(wait) { freeInside.await() }).isFalse()
            other.holding("account:1", wait) {}
        }
}
