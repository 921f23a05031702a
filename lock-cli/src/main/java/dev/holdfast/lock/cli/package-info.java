/**
 * The {@code holdfast} command. Nothing here is API, and it uses only the public API of the other modules.
 *
 * <ul>
 *   <li>{@code Holdfast} parses the arguments, runs one of the {@code ...Command}s, and turns a failure into a line.
 *   <li>{@code StoreOptions} and {@code StoreUrl} say where the locks are, and {@code Backends} opens a {@code Store}.
 *   <li>{@code run} has a {@code Supervisor} start the command by {@code Spawn}, and watch its {@code ProcessTree}.
 *       {@code SignalRelay} passes signals on. A {@code Watchdog} in a second JVM ends the tree if the first cannot.
 *   <li>All output goes through {@code Terminal}, which applies {@code Text} and {@code Secrets}.
 * </ul>
 */
@NullMarked
package dev.holdfast.lock.cli;

import org.jspecify.annotations.NullMarked;
