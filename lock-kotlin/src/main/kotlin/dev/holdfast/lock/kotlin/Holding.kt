package dev.holdfast.lock.kotlin

import dev.holdfast.lock.DistributedLock
import dev.holdfast.lock.LockHandle
import dev.holdfast.lock.LockLostException
import dev.holdfast.lock.LockRequest
import dev.holdfast.lock.LockStoreException
import dev.holdfast.lock.LockTimeoutException
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.emitAll
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOn
import kotlinx.coroutines.withContext
import org.slf4j.LoggerFactory
import kotlin.time.Duration
import kotlin.time.Duration.Companion.seconds

/** Runs [block] with [key] held exclusively. See the form with a [LockRequest]. */
suspend fun <T> DistributedLock.holding(
    key: String,
    timeout: Duration,
    block: suspend (LockHandle) -> T,
): T = holding(LockRequest.exclusive(key), timeout, block)

/**
 * Waits in line without a thread, runs [block], and releases once that has stopped, however it ends.
 *
 * The hold belongs to the coroutine. A nested call re-enters it, on any dispatcher, and nested calls that run in parallel
 * take turns. A loss cancels the block.
 *
 * @throws LockTimeoutException if the key stayed busy
 * @throws LockStoreException if the store did not answer, or refused
 * @throws LockLostException if the hold was lost: the block may have run unprotected, and its effects may stand
 * @throws IllegalStateException if it nests in a way that [DistributedLock.acquire] refuses
 */
suspend fun <T> DistributedLock.holding(
    request: LockRequest,
    timeout: Duration,
    block: suspend (LockHandle) -> T,
): T = underHold(request, timeout) { held -> withContext(held) { block(held.handle) } }

/** Runs [block] with [key] held exclusively, or returns null if the key stayed busy. */
suspend fun <T : Any> DistributedLock.holdingOrNull(
    key: String,
    timeout: Duration,
    block: suspend (LockHandle) -> T,
): T? = holdingOrNull(LockRequest.exclusive(key), timeout, block)

/** Is [holding], but returns null if the key stayed busy. An outage still throws, and so does a timeout inside [block]. */
suspend fun <T : Any> DistributedLock.holdingOrNull(
    request: LockRequest,
    timeout: Duration,
    block: suspend (LockHandle) -> T,
): T? {
    var began = false
    return try {
        holding(request, timeout) {
            began = true
            block(it)
        }
    } catch (busy: LockTimeoutException) {
        if (began) throw busy else null
    }
}

/** Returns a flow that holds [key] exclusively while it is collected. See the form with a [LockRequest]. */
fun <T> Flow<T>.holding(
    lock: DistributedLock,
    key: String,
    timeout: Duration,
): Flow<T> = holding(lock, LockRequest.exclusive(key), timeout)

/**
 * Returns a flow that takes the lock for each collection, as [DistributedLock.holding] does. The collector runs under it too,
 * unless an operator such as `buffer` or `flowOn` comes between. Only this flow and what is before it can re-enter the hold.
 */
fun <T> Flow<T>.holding(
    lock: DistributedLock,
    request: LockRequest,
    timeout: Duration,
): Flow<T> = flow { lock.underHold(request, timeout) { held -> emitAll(this@holding.flowOn(held)) } }

/**
 * Stands for election on [key] until it is cancelled, and runs [term] whenever it leads. Its rivals may be coroutines or
 * a [dev.holdfast.lock.recipes.LeaderElection].
 *
 * A loss cancels the term. After that, an outage or the term's return, it stands again a second later. Anything else that
 * the term throws ends the election, and comes out.
 */
suspend fun DistributedLock.leading(
    key: String,
    term: suspend (LockHandle) -> Unit,
): Nothing {
    while (true) {
        try {
            holding(key, Duration.INFINITE, term)
        } catch (lost: LockLostException) {
            if (lost.key() != key) throw lost
        } catch (away: LockStoreException) {
            if (away.key() != key) throw away
            LoggerFactory.getLogger(DistributedLock::class.java).warn("Could not stand for election; trying again", away)
        }
        currentCoroutineContext().ensureActive()
        delay(1.seconds)
    }
}
