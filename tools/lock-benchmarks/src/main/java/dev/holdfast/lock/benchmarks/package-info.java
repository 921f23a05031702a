/** Holdfast and its peers, measured side by side. Start at {@link dev.holdfast.lock.benchmarks.Bench}. */
@NullMarked
package dev.holdfast.lock.benchmarks;

import org.jspecify.annotations.NullMarked;
