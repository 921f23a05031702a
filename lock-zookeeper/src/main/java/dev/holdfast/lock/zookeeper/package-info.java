/**
 * Holdfast over ZooKeeper. Start at {@link dev.holdfast.lock.zookeeper.ZooKeeperBackend}.
 *
 * <ul>
 *   <li>The way in: {@code Connection} has the Curator client, which is the application's or an {@code OwnClient}.
 *       {@code ZooKeeperStore} is the seam, and a {@code SerialExecutor} guards its state.
 *   <li>The start check: {@code Startup} looks at the {@code Libraries} and the {@code Ensemble}, and runs a {@code
 *       Trial}.
 *   <li>A claim's life: {@code Joins} creates its {@code ClaimNode}, {@code Waiters} grants it from a {@code Listing}
 *       and a {@code Watch}, a {@code Renewal} proves it, and {@code NodeRegistry} removes it through {@code Deletes}.
 *   <li>Recovery: {@code Upkeep} runs the {@code Sweeper}, for nodes that nobody owns, and the {@code Watchdog}, for a
 *       silent server or a broken handle.
 *   <li>Memos: {@code Memos} swaps a {@code MemoNode}, and {@code MemoSweeper} deletes it when its time has passed.
 *   <li>The stored format: {@code Layout} for paths, {@code NodeName} for claims.
 *   <li>The rest: {@code Inspection} answers operators, {@code Quota} bounds a session's paths, {@code RecentKeys}
 *       guesses which keys have a node, and {@code Requests} has what several of these send.
 * </ul>
 */
@NullMarked
package dev.holdfast.lock.zookeeper;

import org.jspecify.annotations.NullMarked;
