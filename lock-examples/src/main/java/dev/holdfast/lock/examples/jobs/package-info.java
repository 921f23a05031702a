/** The demo of a job that runs once for each tick: {@code JobsDemo} starts three {@code Instance}s. */
@NullMarked
package dev.holdfast.lock.examples.jobs;

import org.jspecify.annotations.NullMarked;
