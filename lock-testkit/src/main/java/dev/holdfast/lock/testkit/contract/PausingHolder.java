package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Waits for a key, and stops its own process the moment it has it. At a line of input it prints what its release says. */
final class PausingHolder {

    private PausingHolder() {}

    public static void main(String[] arguments) throws ReflectiveOperationException, IOException {
        DistributedLock lock = Rig.inChild(arguments);
        // Started beforehand, since starting a process takes longer than a renewal.
        Process stopper = new ProcessBuilder("sh", "-c", "read line && kill -STOP $PPID").start();
        CompletableFuture<LockHandle> grant = lock.acquireAsync(exclusive(arguments[4]), Duration.ofMinutes(1));
        System.out.println("waiting");
        LockHandle hold = grant.join();
        System.out.println("granted");
        stopper.getOutputStream().write('\n');
        stopper.getOutputStream().flush();
        if (new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine() != null) {
            System.out.println(hold.release());
        }
        System.exit(0);
    }
}
