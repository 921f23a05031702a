/** Runs the real engine on a virtual clock, over a network that misbehaves as a seed dictates. */
@NullMarked
package dev.holdfast.lock.simulation;

import org.jspecify.annotations.NullMarked;
