package dev.holdfast.lock.kotlin

import dev.holdfast.lock.DistributedLock
import dev.holdfast.lock.LockHandle
import dev.holdfast.lock.LockLostException
import dev.holdfast.lock.LockMode
import dev.holdfast.lock.LockRequest
import dev.holdfast.lock.LockTimeoutException
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.Deferred
import kotlinx.coroutines.DisposableHandle
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.future.await
import kotlinx.coroutines.isActive
import kotlinx.coroutines.job
import kotlinx.coroutines.sync.Semaphore
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeoutOrNull
import java.util.concurrent.atomic.AtomicInteger
import kotlin.coroutines.AbstractCoroutineContextElement
import kotlin.coroutines.CoroutineContext
import kotlin.time.Duration
import kotlin.time.toJavaDuration

/**
 * One call's hold, in the context of its block. Whatever has that context can re-enter it, but only one at a time, through
 * its [gate]. Each that does has a `Held` and a gate of its own, so parallel children exclude each other at every depth.
 *
 * A coroutine can keep the context beyond the block. So the block's end waits for those that are inside, and closes the gate.
 *
 * @property request the terms of the outermost call
 * @property whole the handle of that call
 * @property handle the one that this block gets, which may name fewer keys
 */
internal class Held(
    val lock: DistributedLock,
    val request: LockRequest,
    val whole: LockHandle,
    val handle: LockHandle,
    val lost: Deferred<Unit>,
    val outer: Held?,
) : AbstractCoroutineContextElement(Held) {
    companion object Key : CoroutineContext.Key<Held>

    private val gate = Semaphore(if (request.mode() == LockMode.SHARED) Int.MAX_VALUE else 1)

    /** The block, and those that have re-entered. It never rises from zero. */
    private val users = AtomicInteger(1)
    private val drained = CompletableDeferred<Unit>()

    val isOpen get() = !drained.isCompleted

    /** Returns false if the hold has ended meanwhile. After true, call [leave]. */
    suspend fun enter(
        nested: LockRequest,
        timeout: Duration,
    ): Boolean {
        var inside = gate.tryAcquire()
        try {
            if (!inside) {
                withTimeoutOrNull(timeout) {
                    gate.acquire()
                    inside = true
                }
            }
        } catch (cancelled: CancellationException) {
            if (inside) gate.release()
            throw cancelled
        }
        if (!inside) {
            throw LockTimeoutException(nested.keys()[0], "$nested not acquired in $timeout: a coroutine beside this one has it")
        }
        return (users.getAndUpdate { if (it == 0) 0 else it + 1 } > 0).also { if (!it) gate.release() }
    }

    fun leave() {
        dropUser()
        gate.release()
    }

    suspend fun end() {
        dropUser()
        if (isOpen) withContext(NonCancellable) { drained.await() }
    }

    private fun dropUser() {
        if (users.decrementAndGet() == 0) drained.complete(Unit)
    }
}

/** Runs [body] in the caller's context, under a new hold or one that it re-enters. */
internal suspend fun <T> DistributedLock.underHold(
    request: LockRequest,
    timeout: Duration,
    body: suspend (Held) -> T,
): T {
    require(!timeout.isNegative()) { "timeout is $timeout, but must be at least 0" }
    val context = currentCoroutineContext().apply { ensureActive() }[Held]
    while (true) {
        val outer = reentered(context, request) ?: break
        if (outer.enter(request, timeout)) {
            try {
                val handle = if (outer.request.keys() == request.keys()) outer.whole else PartOf(outer.whole, request)
                return run(Held(this, outer.request, outer.whole, handle, outer.lost, context), body)
            } finally {
                outer.leave()
            }
        }
    }
    val handle = grant(request, timeout)
    val outcome = runCatching { run(Held(this, request, handle, handle, lossOf(handle), context), body) }
    val clean = handle.releaseAsync().let { withContext(NonCancellable) { it.await() } }
    val failure = outcome.exceptionOrNull()
    if (clean || failure is LockLostException) return outcome.getOrThrow()
    // Operators such as `first` stop a flow with a cancellation that they catch, so a loss must not ride on one.
    if (failure is CancellationException && currentCoroutineContext().isActive) handle.ensureHeld()
    // After a loss, closing only makes the exception.
    return handle.use { outcome.getOrThrow() }
}

/** Runs [block] until [lost], which cancels it and throws what [handle] has to say. */
internal suspend fun <T> untilLost(
    handle: LockHandle,
    lost: Deferred<Unit> = lossOf(handle),
    block: suspend () -> T,
): T {
    handle.ensureHeld()
    var watch: DisposableHandle? = null
    try {
        return coroutineScope {
            val job = coroutineContext.job
            watch = lost.invokeOnCompletion { job.cancel(CancellationException("$handle")) }
            block()
        }
    } catch (cancelled: CancellationException) {
        currentCoroutineContext().ensureActive()
        if (lost.isCompleted) handle.ensureHeld()
        throw cancelled
    } finally {
        watch?.dispose()
    }
}

private suspend fun <T> run(
    held: Held,
    body: suspend (Held) -> T,
): T =
    try {
        untilLost(held.handle, held.lost) { body(held) }
    } finally {
        held.end()
    }

private fun lossOf(handle: LockHandle): Deferred<Unit> =
    CompletableDeferred<Unit>().also { lost -> handle.whenLost().thenRun { lost.complete(Unit) } }

/** A cancellation can come between the grant and this coroutine's next step, and then only the future has the handle. */
private suspend fun DistributedLock.grant(
    request: LockRequest,
    timeout: Duration,
): LockHandle {
    val grant = acquireAsync(request, timeout.toJavaDuration())
    try {
        return grant.await()
    } catch (failure: Throwable) {
        grant.cancel(false)
        grant.thenAccept { it.releaseAsync() }
        throw failure
    }
}

/** Returns the innermost hold that a request re-enters, by the rules that threads have. */
private fun DistributedLock.reentered(
    innermost: Held?,
    request: LockRequest,
): Held? {
    if (!request.isReentrant) return null
    val outer =
        generateSequence(innermost) { it.outer }.firstOrNull { held ->
            held.lock == this && held.isOpen && held.request.isReentrant && held.request.keys().any { it in request.keys() }
        } ?: return null
    val terms = outer.request
    val hasLimits = request.maximumHold().isPresent || !request.minimumHold().isZero
    val sameLimits = request.maximumHold() == terms.maximumHold() && request.minimumHold() == terms.minimumHold()
    val refusal = "This coroutine holds $terms already, and"
    check(terms.keys().containsAll(request.keys())) { "$refusal taking the rest of $request could deadlock. Take all at once" }
    check(terms.mode() == LockMode.EXCLUSIVE || request.mode() == LockMode.SHARED) {
        "$refusal going from shared to exclusive could deadlock. Release it first"
    }
    check(sameLimits || !hasLimits) { "$refusal re-entry cannot change its holdAtMost or holdAtLeast" }
    return outer
}
