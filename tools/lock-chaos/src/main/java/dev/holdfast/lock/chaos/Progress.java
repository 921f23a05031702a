package dev.holdfast.lock.chaos;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** When each worker and each account last had a grant, so that the campaign can pace its faults. It is thread-safe. */
final class Progress {
    private final Map<String, Long> lastAsked = new ConcurrentHashMap<>();

    void read(String line) {
        String[] fields = line.split(" ", -1);
        if (fields[1].equals("grant")) {
            Hold hold = History.grant(fields);
            lastAsked.merge(hold.slot(), hold.askedAt, Math::max);
            if (Rules.ACCOUNTS.contains(hold.key)) {
                lastAsked.merge(hold.key, hold.askedAt, Math::max);
            }
        }
    }

    /** Returns whether every worker and every account has had a grant that was asked for after {@code time}. */
    boolean hasResumed(long time) {
        return lastAsked.values().stream().filter(asked -> asked > time).count()
                == Rules.WORKERS + Rules.ACCOUNTS.size();
    }
}
