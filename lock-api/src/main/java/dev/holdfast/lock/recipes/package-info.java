/**
 * Recipes, built on the public API alone.
 *
 * <ul>
 *   <li>Over a hold: {@code LeaderElection}, and the {@code java.util.concurrent} views {@code KeyLock} and {@code
 *       KeyReadWriteLock}.
 *   <li>Over a memo: {@code Once}, {@code ScheduledJob} and {@code Reservations}.
 * </ul>
 */
@NullMarked
package dev.holdfast.lock.recipes;

import org.jspecify.annotations.NullMarked;
