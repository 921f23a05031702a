package dev.holdfast.lock.chaos;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Writes a history for the checker. Times are in milliseconds; w1 and w2 have a lease of 3 s, and w3 one of 16 s. */
abstract class Histories {
    static final long MILLISECOND = 1_000_000;

    SetUp setUp = SetUp.REDIS;
    private final List<String> lines = new ArrayList<>();
    private final Journal journal = new Journal(0, lines::add);
    private int ids;

    void hold(String slot, String mode, long token, long from, long to) {
        hold(slot, mode, "k", token, from, to, "released");
    }

    void lostHold(String slot, long token, long from, long to) {
        hold(slot, "EXCLUSIVE 1", "k", token, from, to, "lost");
    }

    /** Adds a fault, and the work that resumes after it. */
    void fault(String target, Effect effect, long from, long to) {
        faultAlone(target, effect, from, to);
        resume(to + 1);
    }

    void faultAlone(String target, Effect effect, long from, long to) {
        int number = ++ids;
        journal.writeAt(from * MILLISECOND, "fault", number, target, effect, "some fault");
        at(to, "healed " + number);
    }

    void resume(long time) {
        for (int i = 0; i < Rules.ACCOUNTS.size(); i++) {
            hold("w" + (1 + i % 3), "SHARED 99", Rules.ACCOUNTS.get(i), 1, time, time + 1, "released");
        }
    }

    void paused(String who, long from, long to) {
        journal.paused(who, from * MILLISECOND, to * MILLISECOND);
    }

    void seen(String slot, long token, long time) {
        at(time, "seen k " + token + " " + time * MILLISECOND + " " + slot + ".1@host/teller-0");
    }

    void at(long time, String event) {
        journal.writeAt(time * MILLISECOND, event);
    }

    void forget() {
        lines.clear();
    }

    Options options() {
        return new Options(setUp, 10, 1, Path.of(""));
    }

    Verdict verdict() {
        return verdict(options());
    }

    Verdict verdict(Options options) {
        return new Checker(new History(lines), options).check();
    }

    List<String> broken() {
        return verdict().violations().stream().map(Finding::rule).toList();
    }

    private void hold(String slot, String mode, String key, long token, long from, long to, String outcome) {
        String id = slot + ".1/0/" + ++ids;
        journal.writeAt(from * MILLISECOND, "grant", id, Job.TRANSFER, mode, key, token, from * MILLISECOND, 0);
        at(to, "held " + id);
        at(to, outcome + " " + id);
    }
}
