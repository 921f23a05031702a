package dev.holdfast.lock.kotlin

import dev.holdfast.lock.LockHandle
import dev.holdfast.lock.recipes.Once
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.asExecutor
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.future.await
import kotlinx.coroutines.withContext
import java.util.concurrent.CompletableFuture
import kotlin.time.Duration
import kotlin.time.toJavaDuration

/**
 * Is [Once.run] for a block that suspends. It waits for the key without a thread, and reads and writes the memo on
 * [Dispatchers.IO]. A loss cancels the block. Once that has returned, its result is remembered even if the caller is cancelled.
 */
suspend fun Once.running(
    id: String,
    wait: Duration,
    block: suspend (LockHandle) -> String?,
): String? {
    currentCoroutineContext().ensureActive()
    val turn = CompletableFuture<LockHandle?>()
    val outcome = CompletableFuture<String?>()
    val result =
        runAsync(id, wait.toJavaDuration(), Dispatchers.IO.asExecutor()) { held ->
            turn.complete(held)
            outcome
        }
    result.whenComplete { _, _ -> turn.complete(null) }
    var began = false
    var returned: Result<String?>? = null
    try {
        turn.await()?.let { held ->
            began = true
            untilLost(held) { returned = Result.success(block(held)) }
        }
    } catch (failure: Throwable) {
        if (returned == null) {
            outcome.completeExceptionally(failure)
            if (began) withContext(NonCancellable) { runCatching { result.await() } } else result.cancel(false)
            throw failure
        }
    }
    returned?.let { outcome.complete(it.getOrThrow()) }
    return withContext(NonCancellable) { result.await() }.also { currentCoroutineContext().ensureActive() }
}
