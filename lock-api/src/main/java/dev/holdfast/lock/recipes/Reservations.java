package dev.holdfast.lock.recipes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockException;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockedWork;
import dev.holdfast.lock.spi.Arguments;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Claims that outlive a request and its process, such as a seat in a basket. It is thread-safe.
 *
 * <pre>{@code
 * String ticket = seats.reserve("seat:14C", Duration.ofMinutes(10)).orElseThrow();
 * Booking booking = seats.redeem("seat:14C", ticket, wait, held -> book());
 * }</pre>
 *
 * <p>A ticket cannot be guessed, and only its hash is stored. Each call takes the key {@code holdfast:reservation:<key>}.
 * Empty and false never stand for an outage or for a key that stays busy: those throw, as {@link DistributedLock#acquire}
 * does. Calls without a {@code wait} wait for 10 s.
 */
public final class Reservations {
    private static final Duration WAIT = Duration.ofSeconds(10);
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final Pattern MEMO = Pattern.compile("1 (open|spent) \\p{XDigit}{64}");

    private final DistributedLock client;

    /** Says that a ticket is not the key's: it has expired, was cancelled or redeemed, or never was. Nothing was changed. */
    public static final class InvalidTicketException extends LockException {
        private static final long serialVersionUID = 1;

        private InvalidTicketException(String key) {
            super(key, "The ticket for " + Arguments.quote(key) + " has expired, has been used, or is another's", null);
        }
    }

    private Reservations(DistributedLock client) {
        this.client = Arguments.present("lock", client);
    }

    /** Returns the reservations of a lock's store and namespace. */
    public static Reservations of(DistributedLock lock) {
        return new Reservations(lock);
    }

    /**
     * Reserves a key, and returns its ticket, or empty if it is someone else's. If this throws, the key may stay reserved.
     *
     * @param keepFor from 1 ms to 365 days
     */
    public Optional<String> reserve(String key, Duration keepFor) {
        LockRequest request = request(key);
        Memos.limit("keepFor", keepFor);
        byte[] secret = new byte[16];
        RANDOM.nextBytes(secret);
        String ticket = HexFormat.of().formatHex(secret);
        return holding(request, WAIT, held -> {
            if (!memoOf(request, held).isEmpty()) {
                return Optional.empty();
            }
            Memos.store(() -> held.keepMemo(memo("open", ticket), keepFor));
            return Optional.of(ticket);
        });
    }

    /**
     * Moves a reservation's end to {@code keepFor} from now, and returns false if the ticket is not the key's.
     *
     * @param keepFor from 1 ms to 365 days
     */
    public boolean extend(String key, String ticket, Duration keepFor) {
        LockRequest request = request(key);
        String open = memo("open", ticket);
        Memos.limit("keepFor", keepFor);
        return holding(request, WAIT, held -> {
            boolean own = memoOf(request, held).equals(open);
            if (own) {
                Memos.store(() -> held.keepMemo(open, keepFor));
            }
            return own;
        });
    }

    /** Ends a reservation, and returns false if the ticket is not the key's. */
    public boolean cancel(String key, String ticket) {
        LockRequest request = request(key);
        String open = memo("open", ticket);
        return holding(request, WAIT, held -> {
            boolean own = memoOf(request, held).equals(open);
            if (own) {
                Memos.store(held::clearMemo);
            }
            return own;
        });
    }

    /**
     * Spends a ticket on some work. If the work throws, the ticket is good again until its reservation ends. If the caller
     * dies, it stays spent, and the key reserved until then. Once the work has returned the key can be reserved again, so
     * the work must record the sale.
     *
     * @throws InvalidTicketException if the ticket is not the key's
     * @throws dev.holdfast.lock.LockLostException if the hold was lost: the ticket may be spent, and the work may have run
     */
    public <T extends @Nullable Object, E extends Exception> T redeem(
            String key, String ticket, Duration wait, LockedWork<T, E> work) throws E {
        LockRequest request = request(key);
        String open = memo("open", ticket);
        Arguments.present("work", work);
        return holding(request, wait, held -> {
            if (!memoOf(request, held).equals(open) || !Memos.insist(() -> held.rewriteMemo(memo("spent", ticket)))) {
                throw new InvalidTicketException(key);
            }
            T result;
            try {
                result = work.run(held);
            } catch (Throwable failure) {
                try {
                    Memos.insist(() -> held.rewriteMemo(open));
                } catch (RuntimeException notRestored) {
                    failure.addSuppressed(notRestored);
                }
                throw failure;
            }
            Memos.storeDone(held::clearMemo);
            return result;
        });
    }

    private <T extends @Nullable Object, E extends Exception> T holding(
            LockRequest request, Duration wait, LockedWork<T, E> work) throws E {
        LockHandle held = client.acquire(request, wait);
        try {
            return work.run(held);
        } finally {
            held.release();
        }
    }

    private static LockRequest request(String key) {
        return Memos.request("reservation", "key", key);
    }

    /** Returns the empty string for none. */
    private static String memoOf(LockRequest request, LockHandle held) {
        Optional<String> memo = held.memo();
        if (memo.isPresent() && !MEMO.matcher(memo.get()).matches()) {
            throw Memos.unreadable(Memos.keyOf(request), "Reservations");
        }
        return memo.orElse("");
    }

    private static String memo(String state, String ticket) {
        byte[] text = Arguments.present("ticket", ticket).getBytes(UTF_8);
        try {
            return "1 " + state + " "
                    + HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-256").digest(text));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256", e);
        }
    }
}
