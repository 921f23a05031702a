/**
 * The rules of locking that no store needs to know. Not API: anything here may change in any release.
 *
 * <ul>
 *   <li>Waiting: {@code LockEngine} drives a {@code Call}, which waits in a {@code KeyLine}'s {@code LocalQueue}.
 *       Its {@code Lookahead} tries further keys meanwhile. {@code Deadlocks} names a cycle of such calls.
 *   <li>Leases: a {@code LiveClaim} keeps its {@code Deadline}, and {@code Renewals} renews those that are due.
 *   <li>Holding: a {@code Grant} serves {@code Hold}s, which a caller gets in a {@code Handle}. {@code Ownership} ends them.
 *   <li>Memos: {@code HeldMemo} has the rules, {@code MemoCall} the requests, and {@code MemoRecord} the format.
 *   <li>Leaving: a {@code Departure} is repeated until the store confirms it.
 *   <li>The store: a {@code Link} is one opening of it, and {@code Links} replaces one that fails.
 *   <li>All state is in {@code EngineState}, under the {@code Guard}. Its times are in the {@code TimerQueue}, and its
 *       threads come from the {@code Environment}.
 * </ul>
 */
@NullMarked
package dev.holdfast.lock.engine;

import org.jspecify.annotations.NullMarked;
