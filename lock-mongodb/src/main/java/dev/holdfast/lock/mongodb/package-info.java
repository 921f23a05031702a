/**
 * Holdfast over MongoDB. {@code MongoBackend} locks keys, and {@code MongoFence} protects your own documents.
 * {@code MongoJournal} has every read and write of a lock, {@code MongoMemos} those of a memo, {@code ChangeStream}
 * wakes waiters, and {@code StartCheck} prepares the collections. All the rest is behind {@link dev.holdfast.lock.spi.Journal}.
 */
@NullMarked
package dev.holdfast.lock.mongodb;

import org.jspecify.annotations.NullMarked;
