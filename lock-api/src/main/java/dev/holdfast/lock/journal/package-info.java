/**
 * The backend over a {@link dev.holdfast.lock.spi.Journal}. It is not API.
 *
 * <ul>
 *   <li>{@code JournalStore} turns the engine's calls into {@code Request}s, which wait in the {@code Outbox}.
 *   <li>A {@code Writer} appends them to their rows. {@code RowFormat} is their text, {@code Records} reads it, and
 *       {@code Replay} works out a row's line and the answers.
 *       {@code SnapshotCache} keeps each {@code Snapshot} for its key's next write.
 *   <li>{@code Watches} has a {@code Watch} for each awaited key, which knows its line's {@code Pace}.
 *       The {@code Poller} reads their rows, and the {@code Subscriber} hurries it.
 *   <li>A {@code Runner} runs those three, one {@code Step} at a time: {@code ThreadRunner} does, or the simulation.
 *   <li>{@code Trial} is the start check, and {@code JournalMemos} passes memos on.
 * </ul>
 */
@NullMarked
package dev.holdfast.lock.journal;

import org.jspecify.annotations.NullMarked;
