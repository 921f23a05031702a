/**
 * Locks on Redis or Valkey. Start at {@link dev.holdfast.lock.redis.RedisBackend}.
 *
 * <ul>
 *   <li>The seam: {@code RedisStore} words its requests with {@code Transitions} and {@code KeyNames}, and hears of
 *       hand-overs through {@code WakeUps}. {@code MigrationStore} adds a {@code ForeignLock}. {@code RedisMemos} keeps memos.
 *       The rules are in the Lua files.
 *   <li>A request's way: the {@code Router} picks a {@code Primary}, whose {@code Pipeline} queues it for a {@code Session}.
 *   <li>Whether a reply counts: a {@code ConnectionCheck} reads each connection's {@code Info}, and {@code Replicas} says how many
 *       must acknowledge. {@code KnownReplicas} keeps that from one opening to the next.
 *   <li>Who the primary is: {@code PrimaryLookup} asks the sentinels, and {@code KnownCluster} chooses among {@code
 *       ClusterView}s.
 *   <li>The start: {@code StartCheck} runs a {@code Trial} and a {@code SlotProbe}. {@code Diagnosis} explains a failure.
 *   <li>The client libraries, behind {@code Connector}: the classes that begin with Lettuce, Jedis and Spring.
 * </ul>
 */
@NullMarked
package dev.holdfast.lock.redis;

import org.jspecify.annotations.NullMarked;
