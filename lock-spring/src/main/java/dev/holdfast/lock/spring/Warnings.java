package dev.holdfast.lock.spring;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What is said about one locked method. Each topic is logged once, however often it comes up. */
final class Warnings {
    private static final Logger LOG = LoggerFactory.getLogger(WithLock.class);

    private final String subject;
    private final Set<String> topics = ConcurrentHashMap.newKeySet();

    Warnings(String subject) {
        this.subject = subject;
    }

    /** Returns true at the first call for {@code topic}, which must come from the code and never from its data. */
    boolean isNew(String topic) {
        return topics.add(topic);
    }

    void warn(String message) {
        warn(message, message);
    }

    void warn(String topic, String message) {
        if (isNew(topic)) {
            LOG.warn("{}: {}", subject, message);
        }
    }

    @Override
    public String toString() {
        return subject;
    }
}
