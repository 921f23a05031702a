/** The fault campaign: real workers on real servers, a recorded history, and a checker that reads it. */
@NullMarked
package dev.holdfast.lock.chaos;

import org.jspecify.annotations.NullMarked;
