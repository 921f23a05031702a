/** A store for unit tests of code that takes locks. It needs only lock-api. */
@NullMarked
package dev.holdfast.lock.testkit.fake;

import org.jspecify.annotations.NullMarked;
