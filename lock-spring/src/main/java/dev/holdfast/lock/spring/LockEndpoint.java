package dev.holdfast.lock.spring;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockStoreException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.lang.Nullable;

/** Shows who holds and who awaits keys, over all instances. Keys are query parameters, since they may hold slashes. */
@Endpoint(id = "holdfast")
@SuppressWarnings("deprecation") // Spring's own Nullable marks a parameter as optional on both Boot 3.5 and Boot 4
class LockEndpoint {
    private static final int DEFAULT_LIMIT = 100;

    private final ContextLocks locks;
    private final Jobs jobs;

    LockEndpoint(ContextLocks locks, Jobs jobs) {
        this.locks = locks;
        this.jobs = jobs;
    }

    @ReadOperation
    public Map<String, Object> keys(
            @Nullable String key, @Nullable String prefix, @Nullable Integer limit, @Nullable String lock) {
        DistributedLock asked = lock(lock);
        List<KeyStatus> keys = checked(() -> key != null
                ? List.of(asked.inspect(key))
                : asked.list(Objects.requireNonNullElse(prefix, ""), Objects.requireNonNullElse(limit, DEFAULT_LIMIT)));
        Map<String, Object> answer = new LinkedHashMap<>();
        answer.put("keys", keys.stream().map(LockEndpoint::describe).toList());
        if (locks.areSeveral()) {
            answer.put("locks", locks.names());
        }
        if (key == null && prefix == null && !jobs.all().isEmpty()) {
            answer.put("jobs", jobs.all().stream().map(LockEndpoint::describe).toList());
        }
        return answer;
    }

    /** Returns the lock bean of that name, or else the default one. */
    DistributedLock lock(@Nullable String name) {
        return checked(() -> {
            String chosen = name == null || name.isBlank() ? locks.defaultName() : name.strip();
            if (chosen == null || !locks.names().contains(chosen)) {
                throw new IllegalArgumentException("lock must be one of " + locks.names());
            }
            return locks.get(chosen);
        });
    }

    /** Turns a bad argument, or a question that the backend cannot answer, into a 400. */
    static <T> T checked(Supplier<T> operation) {
        try {
            return operation.get();
        } catch (IllegalArgumentException | UnsupportedOperationException e) {
            String reason = String.valueOf(e.getMessage());
            throw new InvalidEndpointRequestException(reason, reason, e);
        }
    }

    private static Map<String, Object> describe(TickedMethod method) {
        Map<String, Object> job = new LinkedHashMap<>();
        job.put("name", method.name);
        try {
            method.job().lastRun().ifPresent(run -> {
                job.put("state", run.state().name().toLowerCase(Locale.ROOT));
                job.put("tick", run.tick().toString());
                job.put("attempt", run.attempt());
                job.put("owner", run.owner().toString());
                job.put("start", run.start().toString());
                job.put("durationMillis", run.duration().toMillis());
                run.failure().ifPresent(why -> job.put("failure", why));
                run.lastSuccess().ifPresent(time -> job.put("lastSuccess", time.toString()));
            });
        } catch (LockStoreException e) {
            job.put("error", String.valueOf(e.getMessage()));
        }
        return job;
    }

    private static Map<String, Object> describe(KeyStatus status) {
        Map<String, Object> key = new LinkedHashMap<>();
        key.put("key", status.key());
        key.put(
                "holders",
                status.holders().stream().map(claim -> describe(claim, true)).toList());
        key.put(
                "waiters",
                status.waiters().stream().map(claim -> describe(claim, false)).toList());
        return key;
    }

    private static Map<String, Object> describe(ClaimInfo info, boolean granted) {
        Map<String, Object> claim = new LinkedHashMap<>();
        claim.put("mode", info.mode().name().toLowerCase(Locale.ROOT));
        claim.put("application", info.owner().application());
        claim.put("host", info.owner().host());
        claim.put("thread", info.owner().thread());
        if (granted) {
            claim.put("token", Long.toString(info.token())); // as a JSON number, JavaScript and jq could round it
        }
        claim.put("ageMillis", info.age().toMillis());
        claim.put("timeLeftMillis", info.timeLeft().toMillis());
        return claim;
    }
}
