package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.permit;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.since;
import static java.time.Duration.ZERO;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;

/** Prints what 250,000 calls that wait for one key cost in requests and heap, also through an outage, and serves them. */
final class Backlog {
    static final List<String> OPTIONS = List.of("-XX:+UseSerialGC", "-Xms768m", "-Xmx768m");

    private static final int MANY = 250_000;
    private static final int FEW = 200;
    private static final Duration WINDOW = Duration.ofSeconds(4);

    private final DistributedLock other;
    private final DistributedLock lock;
    private final LockRequest request;
    private final Tap tap = new Tap();
    private final Rig rig;

    private Backlog(String[] arguments) throws ReflectiveOperationException {
        this.rig = Rig.ofParent(arguments);
        this.other = rig.client();
        this.lock = rig.tapped(tap, Duration.parse(arguments[3]), builder -> builder.storeTimeout(Rig.SLACK));
        this.request = switch (LockMode.valueOf(arguments[4])) {
            case EXCLUSIVE -> exclusive(Cases.KEY);
            case SHARED -> shared(Cases.KEY);
            case PERMIT -> permit(Cases.KEY, 5);
        };
    }

    public static void main(String[] arguments) {
        try {
            new Backlog(arguments).run();
        } catch (Throwable e) {
            System.out.println(e);
        }
        System.exit(0);
    }

    private void run() throws InterruptedException {
        rateWith(FEW); // for the compiler
        double withFew = rateWith(FEW);

        LockHandle ahead = other.acquire(Cases.KEY, Cases.WAIT);
        CountDownLatch served = new CountDownLatch(MANY);
        long heap = Footprint.heap();
        queue(100, served);
        System.out.println(requestsInAWhile());
        queue(MANY - 100, served);
        System.out.println(requestsInAWhile());

        rig.relay(lock).cut();
        Thread.sleep(WINDOW.toMillis());
        long each = (Footprint.heap() - heap) / MANY;
        System.out.println(each);
        rig.relay(lock).heal();
        lock.acquire("other", Cases.WAIT).close();
        get(lock.acquireAsync(exclusive("other"), ZERO)).close();
        System.out.println("another key was served");

        double withMany = drain(ahead, served);
        System.err.printf(
                Locale.ROOT,
                "%s: %,d bytes a call, and %,.0f grants a second from a line of %,d, which is %.2f of the rate from one of %d%n",
                request,
                each,
                withMany,
                MANY,
                withMany / withFew,
                FEW);
        System.out.println("all were served");
    }

    /** Drains short lines for a while, and returns their mean rate. */
    private double rateWith(int calls) throws InterruptedException {
        double seconds = 0;
        int rounds = 0;
        for (long start = System.nanoTime(); since(start).compareTo(WINDOW) < 0; rounds++) {
            LockHandle ahead = other.acquire(Cases.KEY, Cases.WAIT);
            CountDownLatch served = new CountDownLatch(calls);
            queue(calls, served);
            seconds += calls / drain(ahead, served);
        }
        return rounds * calls / seconds;
    }

    private void queue(int calls, CountDownLatch served) {
        for (int i = 0; i < calls; i++) {
            lock.acquireAsync(request, Duration.ofHours(1))
                    .thenCompose(LockHandle::releaseAsync)
                    .thenRun(served::countDown);
        }
    }

    private long requestsInAWhile() throws InterruptedException {
        long before = tap.requests.get();
        Thread.sleep(WINDOW.toMillis());
        return tap.requests.get() - before;
    }

    private static double drain(LockHandle ahead, CountDownLatch served) throws InterruptedException {
        long calls = served.getCount();
        long start = System.nanoTime();
        ahead.close();
        served.await();
        return calls * 1e9 / since(start).toNanos();
    }
}
