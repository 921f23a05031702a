package dev.holdfast.lock.kotlin

import dev.holdfast.lock.LockLostException
import dev.holdfast.lock.LockRequest
import dev.holdfast.lock.LockTimeoutException
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import java.io.IOException
import kotlin.time.Duration
import kotlin.time.toJavaDuration

class HoldingTest : OnFake() {
    private var balance = 0

    private suspend fun credit() =
        lock.holding("k", wait) {
            val read = balance
            delay(1)
            balance = read + 1
        }

    @Test
    fun siblingsOnOneThreadExcludeEachOther() =
        test {
            coroutineScope { repeat(50) { launch { credit() } } }
            assertThat(balance).isEqualTo(50)
        }

    @Test
    fun nestedCallsReenterAcrossDispatchersAndParallelChildrenTakeTurns() =
        test {
            lock.holding("k", wait) { outer ->
                val token = withContext(Dispatchers.IO) { lock.holding("k", Duration.ZERO) { it.fencingToken() } }
                assertThat(token).isEqualTo(outer.fencingToken())
                withContext(Dispatchers.Default) {
                    repeat(5) { launch { lock.holding("k", wait) { coroutineScope { repeat(5) { launch { credit() } } } } } }
                }
                assertThat(isFree("k")).isFalse()
            }
            assertThat(balance).isEqualTo(25)
            assertThat(isFree("k")).isTrue()
        }

    @Test
    fun nestingFollowsTheRulesOfThreads() =
        test {
            lock.holding(LockRequest.allOf(listOf("a", "b")), wait) { both ->
                assertThat(lock.holding(LockRequest.shared("b"), wait) { it.fencingToken() }).isEqualTo(both.fencingToken("b"))
                assertThrows<IllegalStateException> { lock.holding(LockRequest.allOf(listOf("b", "c")), wait) {} }
                assertThat(lock.holdingOrNull(LockRequest.exclusive("a").nonReentrant(), Duration.ZERO) {}).isNull()
                assertThat(other.holdingOrNull("a", Duration.ZERO) {}).isNull()
            }
            lock.holding(LockRequest.shared("a"), wait) {
                assertThrows<IllegalStateException> { lock.holding("a", wait) {} }
            }
        }

    @Test
    fun contextThatOutlivesItsBlockHasNoHold() =
        test {
            val (context, token) = lock.holding("k", wait) { currentCoroutineContext().minusKey(Job) to it.fencingToken() }
            assertThat(withContext(context) { lock.holding("k", wait) { it.fencingToken() } }).isGreaterThan(token)
        }

    @Test
    fun onlyTheOwnKeyBeingBusyIsNull() =
        test {
            other.acquire("busy", wait.toJavaDuration())
            assertThat(lock.holdingOrNull("busy", Duration.ZERO) { 1 }).isNull()
            assertThrows<LockTimeoutException> { lock.holdingOrNull("k", wait) { lock.holding("busy", Duration.ZERO) { 1 } } }
            assertThat(isFree("k")).isTrue()
        }

    @Test
    fun lossCancelsTheBlockAndReachesTheCaller() =
        test {
            assertThrows<LockLostException> {
                lock.holding("k", wait) {
                    lock.holding("k", wait) {
                        store.loseHold("k")
                        awaitCancellation()
                    }
                }
            }
            assertThrows<LockLostException> { lock.holding("k", wait) { other.forceRelease("k", it.fencingToken()) } }
            assertThrows<IOException> { lock.holding("k", wait) { throw IOException() } }
            assertThat(isFree("k")).isTrue()
        }

    @Test
    fun cancelledBlockKeepsItsKeyUntilItHasStopped() =
        test {
            val inside = CompletableDeferred<Unit>()
            var freeWhileStopping = true
            val job =
                launch {
                    lock.holding("k", wait) {
                        try {
                            inside.complete(Unit)
                            awaitCancellation()
                        } finally {
                            withContext(NonCancellable) { delay(50) }
                            freeWhileStopping = isFree("k")
                        }
                    }
                }
            inside.await()
            job.cancelAndJoin()
            assertThat(freeWhileStopping).isFalse()
            assertThat(isFree("k")).isTrue()
        }

    @Test
    fun flowAndItsCollectorRunUnderTheLock() =
        test {
            val values = flow { repeat(3) { n -> emit(lock.holding("k", Duration.ZERO) { n }) } }.holding(lock, "k", wait)
            assertThat(isFree("k")).isTrue()
            assertThat(flow { values.collect { emit(it to isFree("k")) } }.toList()).containsExactly(0 to false, 1 to false, 2 to false)
            assertThat(values.first()).isZero()
            assertThat(isFree("k")).isTrue()
            assertThrows<LockLostException> {
                values.collect {
                    store.loseHold("k")
                    awaitCancellation()
                }
            }
        }

    @Test
    fun leaderStandsAgainAfterALossAndLeavesWhenCancelled() =
        test {
            val terms = Channel<Long>()
            val election =
                launch {
                    lock.leading("k") {
                        terms.send(it.fencingToken())
                        awaitCancellation()
                    }
                }
            val first = terms.receive()
            store.loseHold("k")
            assertThat(terms.receive()).isGreaterThan(first)
            election.cancelAndJoin()
            assertThat(isFree("k")).isTrue()
        }

    @Test
    fun flowThatIsCutShortStillReportsALoss() =
        test {
            val values = flow { emit(other.forceRelease("k", other.inspect("k").holders()[0].token())) }
            assertThrows<LockLostException> { values.holding(lock, "k", wait).first() }
        }

    @Test
    fun closingTheLockEndsItsBlocks() =
        test {
            assertThrows<LockLostException> {
                lock.holding("k", wait) {
                    lock.close()
                    awaitCancellation()
                }
            }
        }
}
