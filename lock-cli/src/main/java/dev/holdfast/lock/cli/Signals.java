package dev.holdfast.lock.cli;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.util.Map;

/** Catches and sends signals. {@code sun.misc.Signal} is called by reflection, since javac warns of any other use. */
final class Signals {
    /** Those that ask a process to end, with their numbers. */
    static final Map<String, Integer> ENDING = Map.of("HUP", 1, "INT", 2, "TERM", 15);

    private Signals() {}

    /** A signal that was ignored at the start, as under nohup, stays ignored. */
    static void handle(String name, Runnable handler) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> type = Class.forName("sun.misc.SignalHandler");
            MethodHandle run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(handler);
            signal.getMethod("handle", signal, type)
                    .invoke(
                            null,
                            signal.getConstructor(String.class).newInstance(name),
                            MethodHandleProxies.asInterfaceInstance(type, MethodHandles.dropArguments(run, 0, signal)));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(
                    "This JVM cannot catch SIG" + name + ": "
                            + (e instanceof InvocationTargetException ? e.getCause() : e),
                    e);
        }
    }

    /** Java can send only SIGTERM, which also stands in for the other ending signals where there is no shell. */
    static void send(String name, ProcessHandle process) {
        if (name.equals("TERM")) {
            process.destroy();
        } else if (process.isAlive()) {
            try {
                new ProcessBuilder("/bin/sh", "-c", "kill -s \"$0\" \"$1\"", name, "" + process.pid()).start();
            } catch (IOException noShell) {
                if (ENDING.containsKey(name)) {
                    process.destroy();
                }
            }
        }
    }
}
