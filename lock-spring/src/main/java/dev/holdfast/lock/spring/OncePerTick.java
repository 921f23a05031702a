package dev.holdfast.lock.spring;

import dev.holdfast.lock.recipes.ScheduledJob;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs each tick of a {@code @Scheduled} method once over all instances, as a {@link ScheduledJob}.
 *
 * <pre>
 * &#64;Scheduled(cron = "0 0 3 * * *", zone = "Europe/Berlin")
 * &#64;OncePerTick(name = "nightly-report", attempts = 3, holdAtMost = "1h")
 * public void report() { ... }
 * </pre>
 *
 * <p>A cron tick is the time that the expression names. A time of day that a change of clocks repeats is one tick, unless
 * the expression names every hour. For a fixed rate or delay, time is cut into slots of that length, and each is a tick.
 * Any call of the method counts as its latest tick.
 *
 * <p>An instance that does not get the key, or whose attempt failed, stands by until the next tick, on a thread of its own.
 * What an attempt throws on that thread goes to the scheduler's error handler.
 *
 * <p>The method must return {@code void}. The start-up checks and the commit guard of {@link WithLock} apply, and {@link
 * CurrentLock#handle()} gives the token. Texts may contain {@code ${...}} placeholders.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface OncePerTick {

    /** The job's name, by which instances know it. Keep it when the method is renamed. */
    String name();

    /** How often a tick is tried over all instances. A failure and a crash each use up one. */
    int attempts() default 1;

    /** See {@link ScheduledJob#holdAtMost}. The method is not interrupted at the limit, but it can no longer commit. */
    String holdAtMost() default "";

    /** See {@link WithLock#lock}. */
    String lock() default "";
}
