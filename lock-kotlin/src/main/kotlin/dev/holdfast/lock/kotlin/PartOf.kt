package dev.holdfast.lock.kotlin

import dev.holdfast.lock.LockHandle
import dev.holdfast.lock.LockRequest
import java.time.Duration
import java.util.Optional

/** The handle of a call that re-enters some of several keys. Kotlin does not delegate Java's default methods. */
internal class PartOf(
    private val whole: LockHandle,
    private val request: LockRequest,
) : LockHandle by whole {
    override fun fencingToken(): Long = request.keys().singleOrNull()?.let(whole::fencingToken) ?: whole.fencingToken()

    override fun confirm() = whole.confirm()

    override fun extend(limit: Duration) = whole.extend(limit)

    override fun memo(): Optional<String> = whole.memo()

    override fun keepMemo(
        text: String,
        keepFor: Duration,
    ) = whole.keepMemo(text, keepFor)

    override fun rewriteMemo(text: String) = whole.rewriteMemo(text)

    override fun clearMemo() = whole.clearMemo()

    override fun toString() = whole.toString()
}
