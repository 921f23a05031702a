/**
 * ShedLock over Holdfast. {@link dev.holdfast.lock.shedlock.HoldfastLockProvider} makes a {@code TaskLock} for each run.
 */
@NullMarked
package dev.holdfast.lock.shedlock;

import org.jspecify.annotations.NullMarked;
