package dev.holdfast.lock.kotlin

import dev.holdfast.lock.LockLostException
import dev.holdfast.lock.recipes.Once
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import java.io.IOException
import java.util.concurrent.CompletableFuture
import java.util.concurrent.Executor
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.atomic.AtomicIntegerArray
import kotlin.concurrent.thread
import kotlin.random.Random
import kotlin.time.Duration
import kotlin.time.toJavaDuration

class OnceTest : OnFake() {
    private val once = Once.of(lock, java.time.Duration.ofDays(1))

    @Test
    fun coroutinesOnOneThreadShareTheFirstResultAndNoFailure() =
        test {
            assertThrows<IOException> { once.running("id", wait) { throw IOException() } }
            var runs = 0
            val results =
                List(20) {
                    async {
                        once.running("id", wait) {
                            delay(5)
                            "run ${++runs}"
                        }
                    }
                }
            assertThat(results.map { it.await() }).containsOnly("run 1")
        }

    @Test
    fun resultIsRememberedThoughItsCallerIsCancelled() =
        test {
            launch {
                val caller = coroutineContext[Job]!!
                once.running("id", wait) {
                    caller.cancel()
                    "paid"
                }
            }.join()
            assertThat(once.running("id", wait) { "paid again" }).isEqualTo("paid")
        }

    @Test
    fun lossCancelsTheBlock() =
        test {
            assertThrows<LockLostException> {
                once.running("id", wait) {
                    store.loseHold("holdfast:once:id")
                    awaitCancellation()
                }
            }
        }

    @Test
    fun cancellationAtAnyInstantLeaksNoHoldAndRepeatsNoWork() =
        test {
            val runs = AtomicIntegerArray(500)
            withContext(Dispatchers.Default) {
                repeat(5_000) { n ->
                    val id = n / 10
                    val job = launch { once.running("id$id", wait) { "run ${runs.incrementAndGet(id)}" } }
                    repeat(Random.nextInt(20)) { yield() }
                    job.cancel()
                }
            }
            await().atMost(wait.toJavaDuration()).until { other.list("", 1).isEmpty() }
            assertThat(List(500, runs::get).max()).isLessThanOrEqualTo(1)
        }

    @Test
    fun asyncWorkIsCalledOnTheGivenExecutorHoweverFastThatIs() {
        val quick = Executor { task -> thread(name = "given") { task.run() }.join() }
        val result = once.runAsync("id", wait.toJavaDuration(), quick) { CompletableFuture.completedFuture(Thread.currentThread().name) }
        assertThat(result.join()).isEqualTo("given")
    }

    @Test
    fun asyncWorkDoesNotBeginAfterItsCancellation() {
        val tasks = LinkedBlockingQueue<Runnable>()
        var began = false
        val result =
            once.runAsync("id", wait.toJavaDuration(), { tasks.add(it) }) {
                began = true
                CompletableFuture.completedFuture("paid")
            }
        val read = tasks.take()
        result.cancel(false)
        read.run()
        assertThat(began).isFalse()
        await().atMost(wait.toJavaDuration()).until { isFree("holdfast:once:id") }
    }
}
