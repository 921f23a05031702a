package dev.holdfast.lock.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What endangers or slows a store's locks. Each is said once: in the report if it is found at start, or else in the log. */
final class Warnings {
    private static final Logger LOG = LoggerFactory.getLogger(RedisBackend.class);

    @GuardedBy("this")
    private final Set<String> found = new LinkedHashSet<>();

    @GuardedBy("this")
    private boolean reported;

    void add(String warning) {
        boolean late;
        synchronized (this) {
            late = found.add(warning) && reported;
        }
        if (late) {
            LOG.warn("{}", warning);
        }
    }

    synchronized List<String> report() {
        reported = true;
        return List.copyOf(found);
    }
}
