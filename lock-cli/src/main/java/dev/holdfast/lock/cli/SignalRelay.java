package dev.holdfast.lock.cli;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes this process's signals, so that none frees the key under a running command. Before the command has started, one
 * interrupts the wait for the key, and the command never starts. Afterwards it goes to the command.
 */
final class SignalRelay {
    private final Thread waiter = Thread.currentThread();

    @GuardedBy("this")
    private @Nullable Process command;

    @GuardedBy("this")
    private boolean interrupts = true;

    /** The number of the last signal that asked for an end, or 0. */
    @GuardedBy("this")
    private int ending;

    private SignalRelay() {}

    static SignalRelay install() {
        SignalRelay relay = new SignalRelay();
        Signals.ENDING.keySet().forEach(name -> Signals.handle(name, () -> relay.receive(name)));
        Signals.handle("USR1", () -> relay.receive("USR1"));
        return relay;
    }

    /** Starts the command, unless a signal came first. */
    synchronized Process start(Supplier<Process> starter) {
        stopInterrupting();
        exitIfInterrupted();
        Process started = starter.get();
        command = started;
        return started;
    }

    /** Lets the waiting thread clean up in peace. */
    synchronized void stopInterrupting() {
        interrupts = false;
        Thread.interrupted();
    }

    /** Ends as a shell reports death by a signal, if one came and the command never started. */
    synchronized void exitIfInterrupted() {
        if (ending != 0 && command == null) {
            throw new Exit(Status.SIGNALLED + ending, "");
        }
    }

    synchronized boolean wasAskedToEnd() {
        return ending != 0;
    }

    private synchronized void receive(String name) {
        ending = Signals.ENDING.getOrDefault(name, ending);
        if (command == null) {
            if (interrupts && ending != 0) {
                waiter.interrupt();
            }
        } else if (!(name.equals("INT") && Proc.sharesForegroundWith(command.toHandle()))) {
            // A Ctrl-C has reached the command already, and many programs skip their clean-up at a second.
            Signals.send(name, command.toHandle());
        }
    }
}
