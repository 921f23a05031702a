/** A distributed lock over Redis, ZooKeeper, SQL or MongoDB. Start at {@link dev.holdfast.lock.DistributedLock}. */
@NullMarked
package dev.holdfast.lock;

import org.jspecify.annotations.NullMarked;
