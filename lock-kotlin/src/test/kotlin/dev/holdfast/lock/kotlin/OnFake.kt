package dev.holdfast.lock.kotlin

import dev.holdfast.lock.DistributedLock
import dev.holdfast.lock.testkit.fake.FakeLockStore
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.runBlocking
import org.junit.jupiter.api.AfterEach
import kotlin.time.Duration.Companion.seconds

/** Two clients of a fake store. */
abstract class OnFake {
    val wait = 25.seconds
    val store = FakeLockStore()
    val lock: DistributedLock = store.newClient()
    val other: DistributedLock = store.newClient()

    fun isFree(key: String) = other.tryAcquire(key).map { it.release() }.isPresent

    fun test(body: suspend CoroutineScope.() -> Unit) = runBlocking(block = body)

    @AfterEach
    fun closeStore() = store.close()
}
