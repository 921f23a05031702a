/**
 * The seam for backends. The short way is a {@link dev.holdfast.lock.spi.Journal}, and the full one a {@link
 * dev.holdfast.lock.spi.LockStore}. A {@link dev.holdfast.lock.spi.MemoStore} is optional.
 * {@link dev.holdfast.lock.spi.Line} has the rules of a key's line, and {@link
 * dev.holdfast.lock.spi.Threads} and {@link dev.holdfast.lock.spi.Arguments} are what every backend needs.
 */
@NullMarked
package dev.holdfast.lock.spi;

import org.jspecify.annotations.NullMarked;
