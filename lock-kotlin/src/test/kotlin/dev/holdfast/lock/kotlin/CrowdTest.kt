package dev.holdfast.lock.kotlin

import dev.holdfast.lock.DistributedLock
import dev.holdfast.lock.redis.RedisBackend
import dev.holdfast.lock.testkit.fake.FakeLockStore
import dev.holdfast.lock.testkit.servers.RedisServer
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeoutOrNull
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.awaitility.Awaitility.await
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.CsvSource
import java.util.concurrent.atomic.AtomicInteger
import java.util.concurrent.atomic.AtomicIntegerArray
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.random.Random
import kotlin.time.Duration.Companion.milliseconds
import kotlin.time.Duration.Companion.seconds
import kotlin.time.toJavaDuration

class CrowdTest {
    @ParameterizedTest
    @CsvSource("fake, false", "fake, true", "redis, false", "redis, true")
    fun hundredThousandCoroutinesNeverOverlapAndLeaveNoHold(
        store: String,
        manyThreads: Boolean,
    ) {
        if (store == "fake") {
            FakeLockStore().use { crowd(listOf(it.newClient(), it.newClient()), manyThreads) }
        } else {
            RedisServer.start().use { redis ->
                val clients = List(2) { DistributedLock.over(RedisBackend.of(redis.uri())) }
                try {
                    crowd(clients, manyThreads)
                } finally {
                    clients.forEach { it.close() }
                }
            }
        }
    }

    /** They come in waves, so that grants, timeouts and cancellations keep meeting. */
    private fun crowd(
        clients: List<DistributedLock>,
        manyThreads: Boolean,
    ) {
        val inside = AtomicIntegerArray(KEYS)
        val overlaps = AtomicInteger()
        val grants = AtomicInteger()
        val cancelled = AtomicInteger()
        runBlocking(if (manyThreads) Dispatchers.IO.limitedParallelism(8) else EmptyCoroutineContext) {
            repeat(200) {
                coroutineScope {
                    repeat(500) {
                        launch {
                            val key = Random.nextInt(KEYS)
                            withTimeoutOrNull(Random.nextLong(1, 30)) {
                                clients.random().holdingOrNull("key$key", Random.nextInt(30).milliseconds) {
                                    if (inside.incrementAndGet(key) > 1) overlaps.incrementAndGet()
                                    try {
                                        grants.incrementAndGet()
                                        if (Random.nextInt(8) == 0) delay(1) else yield()
                                    } finally {
                                        inside.decrementAndGet(key)
                                    }
                                }
                                true
                            } ?: cancelled.incrementAndGet()
                        }
                    }
                }
            }
        }

        assertThat(overlaps).hasValue(0)
        assertThat(grants).hasPositiveValue()
        assertThat(cancelled).hasPositiveValue()
        await().atMost(25.seconds.toJavaDuration()).until {
            clients.all { it.stats().holds() + it.stats().waiters() == 0 } && clients[0].list("", 1).isEmpty()
        }
    }

    private companion object {
        const val KEYS = 50
    }
}
