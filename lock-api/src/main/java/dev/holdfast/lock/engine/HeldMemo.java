package dev.holdfast.lock.engine;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.holdfast.lock.spi.MemoStore;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One use of a memo by its key's holder. It makes the record a fenced register, which stays right where a key has two holders.
 *
 * <ul>
 *   <li>Each use, a read too, reads the record and swaps it for one with the hold's token. A higher token ends the hold. So
 *       every answer rests on a durable write, and a late swap finds another stamp than it expects.
 *   <li>A record goes away a lease after its text, and with it the proof that there were later holders. So where there is no
 *       text, one is written only after the record has this token and the store has then confirmed the hold.
 *   <li>A write has a number. Its retry leaves alone what a later write of the same hold has stored.
 * </ul>
 */
final class HeldMemo {
    private static final int MAX_TEXT_BYTES = 16 * 1_024;

    private final EngineState engine;
    private final Handle handle;
    private final Hold hold;
    private final long timeout;
    private final long token;
    private final long number;

    private interface Change {
        /** Returns what to store, given the record with this hold's token on it, and the store's time. */
        MemoRecord of(MemoRecord found, long now);
    }

    HeldMemo(EngineState engine, Handle handle, Hold hold, long timeout) {
        this.engine = engine;
        this.handle = handle;
        this.hold = hold;
        this.timeout = timeout;
        this.token = hold.token - engine.settings.tokenOffset();
        this.number = engine.guard.get(engine::nextNumber);
    }

    Optional<String> read() {
        return Optional.ofNullable(change("read", (found, now) -> found).textIfAny());
    }

    void keep(String text, Duration keepFor) {
        Checks.wellFormed("text", text, MAX_TEXT_BYTES);
        long micros = MICROSECONDS.convert(Checks.holdLimit("keepFor", keepFor));
        change("kept", (found, now) -> new MemoRecord(token, number, now + micros, text));
    }

    boolean rewrite(String text) {
        Checks.wellFormed("text", text, MAX_TEXT_BYTES);
        Change change = (found, now) -> found.until() == 0 ? found : new MemoRecord(token, number, found.until(), text);
        return change("rewritten", change).write() >= number;
    }

    void clear() {
        change("cleared", (found, now) -> new MemoRecord(token, number, 0, ""));
    }

    private MemoRecord change(String verb, Change change) {
        MemoCall call = new MemoCall(engine, hold.key(), verb, timeout);
        return call.run(() -> {
            handle.ensureHeld();
            MemoStore.Reading reading = call.read();
            MemoRecord stored = MemoRecord.of(reading);
            if (stored.token() > token) {
                engine.guard.run(() -> handle.ownership.supersede(hold));
            }
            handle.ensureHeld();
            MemoRecord found = stored.stampedBy(token);
            MemoRecord next = found.write() >= number ? found : change.of(found, reading.now());
            MemoStore.Entry entry = reading.entry();
            if (found.until() == 0 && next.until() != 0) {
                if (stored.token() != token) {
                    entry = swap(call, entry, found, reading.now());
                }
                handle.confirm();
            }
            swap(call, entry, next, reading.now());
            return next;
        });
    }

    private MemoStore.Entry swap(MemoCall call, MemoStore.@Nullable Entry old, MemoRecord next, long now)
            throws MemoCall.Failed, InterruptedException {
        long lease = MICROSECONDS.convert(engine.settings.lease());
        MemoStore.Entry entry = next.entry(engine.guard.get(engine::nextNumber));
        call.swap(new MemoStore.Swap(
                old == null ? null : old.stamp(), now + lease, entry, Math.max(now, next.until()) + lease));
        return entry;
    }
}
