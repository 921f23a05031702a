package dev.holdfast.lock.spring;

import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.lang.Nullable;

/** The endpoint with its forced release. Unless that is switched on, the operation does not exist at all. */
@Endpoint(id = "holdfast")
@SuppressWarnings("deprecation") // as in the superclass
class ReleasingLockEndpoint extends LockEndpoint {
    private static final Logger LOG = LoggerFactory.getLogger(ReleasingLockEndpoint.class);

    ReleasingLockEndpoint(ContextLocks locks, Jobs jobs) {
        super(locks, jobs);
    }

    @DeleteOperation
    public Map<String, Object> forceRelease(String key, String token, @Nullable String lock) {
        long number = checked(() -> Long.parseLong(token.strip()));
        boolean released = checked(() -> lock(lock).forceRelease(key, number));
        if (released) {
            LOG.warn(
                    "\"{}\" was taken from the holder with token {} through the Actuator endpoint",
                    key.replaceAll("\\p{Cntrl}", "_"),
                    number);
        }
        return Map.of("released", released);
    }
}
