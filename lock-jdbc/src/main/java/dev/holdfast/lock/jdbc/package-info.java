/**
 * Holdfast over a SQL database. {@link dev.holdfast.lock.jdbc.JdbcBackend} and {@link
 * dev.holdfast.lock.jdbc.TransactionLock} lock keys; {@link dev.holdfast.lock.jdbc.Fence} and {@link
 * dev.holdfast.lock.jdbc.OptimisticUpdate} protect your own rows.
 *
 * <ul>
 *   <li>{@code SqlJournal} is the version column. Its rows are replayed behind {@link dev.holdfast.lock.spi.Journal}.
 *   <li>{@code SqlMemos} keeps its memos in a second table.
 *   <li>{@code ForUpdateStore} is the other backend, with a {@code ForUpdateClaim} and its session for each claim.
 *   <li>A {@code Dialect} has one database's SQL and error codes, and its {@code RowLocks} the SQL that locks rows.
 *   <li>{@code StartCheck} asks the {@code Product} what it is, finds the {@code Schema}, and tries a lock.
 *   <li>A {@code Database} lends a {@code BorrowedConnection} from the {@code Pool}, which a {@code UrlSource} may fill.
 *   <li>{@code Sweeper} deletes idle rows.
 * </ul>
 */
@NullMarked
package dev.holdfast.lock.jdbc;

import org.jspecify.annotations.NullMarked;
