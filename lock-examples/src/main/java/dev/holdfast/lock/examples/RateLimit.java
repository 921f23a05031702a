package dev.holdfast.lock.examples;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockRequest;
import java.time.Duration;

/** A provider allows ten messages a second, from all instances together. A permit stays taken for a second after its grant. */
final class RateLimit {
    private RateLimit() {}

    /** Returns false if no turn came in time. */
    static boolean send(DistributedLock lock, Duration wait, Runnable message) {
        LockRequest tenASecond = LockRequest.permit("sms", 10).holdAtLeast(Duration.ofSeconds(1));
        return lock.tryWithLock(tenASecond, wait, turn -> message.run());
    }
}
