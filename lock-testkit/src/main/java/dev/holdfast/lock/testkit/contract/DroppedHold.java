package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.until;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import java.lang.ref.WeakReference;
import java.time.Duration;

/** Drops the handle of a lost hold, and collects until it is gone. In the tests' JVM that would pause every renewal. */
final class DroppedHold {
    private DroppedHold() {}

    public static void main(String[] arguments) {
        try {
            DistributedLock lock = Rig.inChild(arguments);
            LockRequest brief = exclusive(arguments[4]).holdAtMost(Duration.ofMillis(50));
            WeakReference<LockLostException> loss =
                    new WeakReference<>(get(lock.acquire(brief, Cases.WAIT).whenLost()));
            until(() -> {
                System.gc();
                return loss.refersTo(null);
            });
            System.out.println(
                    "released " + lock.acquire(arguments[4], Cases.WAIT).release());
        } catch (Throwable e) {
            System.out.println(e);
        }
        System.exit(0);
    }
}
