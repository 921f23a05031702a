package dev.holdfast.lock.kotlin

import dev.holdfast.lock.LockHandle
import dev.holdfast.lock.LockRequest
import dev.holdfast.lock.spring.LockTemplate
import kotlin.time.Duration
import kotlin.time.toJavaDuration

// Kotlin cannot infer what the Java forms throw. These block, as those do, and need lock-spring.

/** Is [LockTemplate.execute] with no type arguments to name. */
inline fun <T> LockTemplate.execute(
    key: String,
    timeout: Duration,
    crossinline work: (LockHandle) -> T,
): T = execute(LockRequest.exclusive(key), timeout, work)

/** Is [LockTemplate.execute] with no type arguments to name. */
inline fun <T> LockTemplate.execute(
    request: LockRequest,
    timeout: Duration,
    crossinline work: (LockHandle) -> T,
): T = execute<T, Throwable>(request, timeout.toJavaDuration()) { work(it) }

/** Is [LockTemplate.tryRun] with no type arguments to name. */
inline fun LockTemplate.tryRun(
    key: String,
    timeout: Duration,
    crossinline action: (LockHandle) -> Unit,
): Boolean = tryRun(LockRequest.exclusive(key), timeout, action)

/** Is [LockTemplate.tryRun] with no type arguments to name. */
inline fun LockTemplate.tryRun(
    request: LockRequest,
    timeout: Duration,
    crossinline action: (LockHandle) -> Unit,
): Boolean = tryRun<Throwable>(request, timeout.toJavaDuration()) { action(it) }
