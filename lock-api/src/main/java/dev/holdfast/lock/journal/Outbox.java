package dev.holdfast.lock.journal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.RefusedException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The requests that wait for a writer, by key.
 *
 * <p>A key is with at most one writer at a time, so its requests reach the store in order. A writer takes all that
 * has gathered, which is what puts concurrent callers into one write. A claim has at most one unsent request of
 * each kind, so an outage does not fill the heap. One mutex guards it all, and no future is completed under it.
 *
 * <p>A parcel is unsent, in a writer's hand, or set aside because another session has locked its row. Only the first
 * writer takes those, one at a time, so however many there are the other writer is free for all other keys.
 */
final class Outbox {
    private static final int MAX_LOCKED = 1_024;

    private final ReentrantLock mutex = new ReentrantLock();

    @GuardedBy("mutex")
    private final Map<String, Parcel> unsent = new LinkedHashMap<>();

    @GuardedBy("mutex")
    private final Map<String, Parcel> aside = new LinkedHashMap<>();
    /** The latest keys whose rows were locked, until a write gets through. */
    @GuardedBy("mutex")
    private final Set<String> locked = new LinkedHashSet<>();

    private final List<Hand> hands = new CopyOnWriteArrayList<>();

    @GuardedBy("mutex")
    private boolean closed;

    /** One key's share of a write. */
    static final class Parcel {
        final String key;
        final Map<String, Request> requests = new LinkedHashMap<>(4);

        /** Its row's, once it has been sent. */
        String id = "";

        @Nullable
        Snapshot snapshot;

        /** When it stopped taking requests. */
        long takenAt;
        /** How often it may have been written. */
        int sends;

        boolean alone;
        /** Whether a write that a crash could lose has found a grant, which a durable one must confirm. */
        boolean granted;

        boolean answered;

        private Parcel(String key) {
            this.key = key;
        }
    }

    /** The parcels that one writer has. Only that writer changes it. */
    static final class Hand {
        private final Map<String, Parcel> parcels = new LinkedHashMap<>();
        private final Runner.Worker writer;
        /** Whether the writer found nothing to do, and has not been woken since. */
        private boolean idle;

        private Hand(Runner.Worker writer) {
            this.writer = writer;
        }

        List<Parcel> unanswered() {
            List<Parcel> open = new ArrayList<>(parcels.values());
            open.removeIf(parcel -> parcel.answered);
            return open;
        }
    }

    Hand newHand(Runner.Worker writer) {
        Hand hand = new Hand(writer);
        hands.add(hand);
        return hand;
    }

    /** Queues requests at one moment, so that those of one key travel together. */
    void add(List<Request> requests) {
        List<Runnable> after = new ArrayList<>(0);
        mutex.lock();
        try {
            wakeOne();
            requests.forEach(request -> add(request, after));
        } finally {
            mutex.unlock();
        }
        after.forEach(Runnable::run);
    }

    @GuardedBy("mutex")
    private void add(Request request, List<Runnable> after) {
        if (closed) {
            after.add(() -> failClosed(request));
            return;
        }
        Parcel parcel = unsent.computeIfAbsent(request.key, Parcel::new);
        Request join = request.kind == Request.Kind.LEAVE && request.claim != null
                ? parcel.requests.remove(Request.identity(Request.Kind.JOIN, request.claim))
                : null;
        if (join != null) {
            if (parcel.requests.isEmpty()) {
                unsent.remove(request.key);
            }
            after.add(() -> {
                join.answer.completeExceptionally(new RefusedException("withdrawn before it was sent", null));
                request.answer.complete(true);
            });
            return;
        }
        Request same = parcel.requests.putIfAbsent(request.identity(), request);
        if (same != null) {
            after.add(() -> same.answer.whenComplete((answer, failure) -> {
                if (failure == null) {
                    request.answer.complete(answer);
                } else {
                    request.answer.completeExceptionally(failure);
                }
            }));
        }
    }

    /** Queues a write that needs no request. */
    void fold(String key, Snapshot snapshot) {
        mutex.lock();
        try {
            if (!closed) {
                unsent.computeIfAbsent(key, Parcel::new).snapshot = snapshot;
            }
        } finally {
            mutex.unlock();
        }
    }

    /** Returns a hand's unanswered parcels, or else new ones. If there are none, its writer is woken when there may be. */
    List<Parcel> fill(Hand hand, long now) {
        mutex.lock();
        try {
            hand.idle = false;
            if (hand.parcels.values().removeIf(parcel -> parcel.answered) && !hand.parcels.isEmpty()) {
                wakeOne(); // for the keys that it has let go of
            }
            if (hand.parcels.isEmpty() && !takeAside(hand)) {
                takeUnsent(hand, now);
                hand.idle = hand.parcels.isEmpty() && !takeAside(hand);
            }
            return hand.unanswered();
        } finally {
            mutex.unlock();
        }
    }

    @GuardedBy("mutex")
    private boolean takeAside(Hand hand) {
        if (hand != hands.get(0) || aside.isEmpty()) {
            return false;
        }
        Parcel oldest = aside.values().iterator().next();
        hand.parcels.put(oldest.key, oldest);
        aside.remove(oldest.key);
        locked.remove(oldest.key);
        wakeOne();
        return true;
    }

    @GuardedBy("mutex")
    private void takeUnsent(Hand hand, long now) {
        Iterator<Parcel> oldest = unsent.values().iterator();
        while (oldest.hasNext() && hand.parcels.size() < Journal.BATCH) {
            Parcel parcel = oldest.next();
            if (!isTaken(parcel.key)) {
                parcel.takenAt = now;
                parcel.alone = locked.contains(parcel.key);
                try {
                    (parcel.alone ? aside : hand.parcels).put(parcel.key, parcel);
                } finally {
                    oldest.remove(); // a map that fails to grow has its new entry, and no request may join it there
                }
                if (parcel.alone) {
                    wakeAll();
                }
            }
        }
        if (oldest.hasNext()) {
            wakeOne();
        }
    }

    /** Returns whether a write of the key is on its way, or is about to be. */
    boolean isSending(String key) {
        mutex.lock();
        try {
            for (Hand hand : hands) {
                Parcel parcel = hand.parcels.get(key);
                if (parcel != null && !parcel.answered) {
                    return true;
                }
            }
            return unsent.containsKey(key) || aside.containsKey(key);
        } finally {
            mutex.unlock();
        }
    }

    @GuardedBy("mutex")
    private boolean isTaken(String key) {
        for (Hand hand : hands) {
            if (hand.parcels.containsKey(key)) {
                return true;
            }
        }
        return aside.containsKey(key);
    }

    @GuardedBy("mutex")
    private void wakeOne() {
        for (Hand hand : hands) {
            if (hand.idle) {
                hand.writer.wake();
                hand.idle = false;
                return;
            }
        }
    }

    private void wakeAll() {
        hands.forEach(hand -> hand.writer.wake());
    }

    /** Makes a key go alone until a write to its row gets through, starting with this parcel if it is unanswered. */
    void setAside(Hand hand, Parcel parcel) {
        mutex.lock();
        try {
            wakeAll();
            if (locked.size() >= MAX_LOCKED) {
                locked.remove(locked.iterator().next());
            }
            locked.add(parcel.key);
            if (!parcel.answered && !closed) {
                parcel.alone = true;
                aside.put(parcel.key, parcel);
            }
            hand.parcels.remove(parcel.key);
        } finally {
            mutex.unlock();
        }
    }

    int countAside() {
        mutex.lock();
        try {
            return aside.size();
        } finally {
            mutex.unlock();
        }
    }

    void close() {
        List<Parcel> dropped;
        mutex.lock();
        try {
            closed = true;
            dropped = new ArrayList<>(unsent.values());
            dropped.addAll(aside.values());
            unsent.clear();
            aside.clear();
        } finally {
            mutex.unlock();
        }
        dropped.forEach(parcel -> parcel.requests.values().forEach(Outbox::failClosed));
    }

    private static void failClosed(Request request) {
        request.answer.completeExceptionally(new IllegalStateException("The lock is closed"));
    }
}
