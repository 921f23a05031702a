package dev.holdfast.lock.compatibility;

import java.util.EnumMap;
import java.util.Map;

/** The two sides of a rolling deploy. All tests share one JVM of each, which ends with this one. */
enum Version {
    FIRST_RELEASE,
    TODAY;

    private static final Map<Version, Jvm> RUNNING = new EnumMap<>(Version.class);

    Jvm jvm() {
        synchronized (RUNNING) {
            return RUNNING.computeIfAbsent(this, version -> version == TODAY ? Jvm.today() : Jvm.firstRelease());
        }
    }

    Version other() {
        return this == TODAY ? FIRST_RELEASE : TODAY;
    }
}
