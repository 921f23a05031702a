package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method under a lock.
 *
 * <pre>
 * &#64;WithLock(key = "'account:' + #id", timeout = "3s")
 * &#64;Transactional
 * public void debit(long id, long amount) { ... }
 * </pre>
 *
 * <p>Transactions and losses are treated as {@link LockTemplate} describes, and {@link CurrentLock#handle()} gives the
 * token. As with {@code @Transactional}, only calls that come through the bean's proxy are locked.
 *
 * <p>A method that returns a {@code CompletableFuture} or {@code CompletionStage} waits for the lock on its caller's
 * thread, and holds until the future ends. One that returns a {@code Mono} or {@code Flux} waits without a thread, is
 * called anew for each subscription, and holds until that ends or is cancelled. So does a Kotlin function that
 * suspends or returns a {@code Flow}, until its coroutine has stopped. None of these re-enters. Other deferred return types
 * fail start-up.
 *
 * <p>On a class or interface, it applies to the public methods, apart from those of {@code Object} and those that the
 * container calls to set the bean up, start and stop it. A method takes the keys of its class and of every annotation that
 * is composed from this one, each on its own terms, in the order of the keys. {@code fencingToken()} is then the token
 * of the method's first annotation. Annotations on an override or a subclass replace those that it inherits.
 *
 * <p>Start-up fails for a method that the container would call without the proxy: an init, destroy or injection method,
 * a scheduled or listener method of a bean in a dependency cycle, and any method of a bean that gets no proxy.
 *
 * <p>Durations are written as {@code 3s} or {@code PT3S}. Keys and durations may contain {@code ${...}} placeholders.
 */
@Documented
@Target({ElementType.METHOD, ElementType.TYPE, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface WithLock {

    /**
     * The key, as a SpEL expression over the arguments ({@code #id}, {@code #p0}) and beans ({@code @tenants}). Text goes
     * in single quotes. Several expressions, or one that gives a collection or an array, take all the keys exclusively.
     * A null key, or a null joined into one, is an {@link IllegalArgumentException}. So is a value whose text differs
     * between processes, such as an identity hash. A value that has several spellings, such as a {@code BigDecimal}, a
     * {@code Date}, an entity, or a collection that is joined to text, is logged once.
     */
    String[] key();

    /** The name of the {@code DistributedLock} bean. By default, the lock of the {@link LockTemplate} bean. */
    String lock() default "";

    /** How long to wait. By default {@code holdfast.timeout}, or no time at all with {@link #skipIfHeld}. */
    String timeout() default "";

    /** Whom the hold excludes. */
    LockMode mode() default LockMode.EXCLUSIVE;

    /** The most holders at once. Giving it implies {@link LockMode#PERMIT}. */
    int permits() default 0;

    /** See {@link LockRequest#holdAtMost}. The method is not interrupted at the limit, but it can no longer commit. */
    String holdAtMost() default "";

    /** See {@link LockRequest#holdAtLeast}. */
    String holdAtLeast() default "";

    /** Whether a thread that holds the key may take it again; see {@link LockRequest#nonReentrant}. */
    boolean reentrant() default true;

    /**
     * Whether to return without running when the key is busy. An outage still throws. The method must have a way to
     * return nothing: {@code void}, {@code Optional}, {@code Mono}, {@code Flux}, or a future of {@code Void}.
     */
    boolean skipIfHeld() default false;
}
