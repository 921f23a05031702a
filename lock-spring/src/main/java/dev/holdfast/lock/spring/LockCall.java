package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import io.micrometer.observation.Observation;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/**
 * One locked call.
 *
 * @param name the calling method, for observations
 * @param parts one for each annotation, the method's own first
 * @param joinsTransaction whether the work would run in its caller's transaction
 * @param arguments the method's, or none for a template
 */
record LockCall(String name, List<Part> parts, boolean joinsTransaction, Warnings warnings, List<?> arguments) {

    LockCall(String name, List<Part> parts, boolean joinsTransaction, Warnings warnings) {
        this(name, parts, joinsTransaction, warnings, List.of());
    }

    /**
     * What one annotation asks for.
     *
     * @param skipIfHeld whether a busy key ends the call without an exception
     */
    record Part(LockTemplate template, LockRequest request, Duration timeout, boolean skipIfHeld) {
        DistributedLock lock() {
            return template.lock();
        }

        boolean covers(Part other) {
            return lock().equals(other.lock()) && request.keys().containsAll(other.request.keys());
        }
    }

    /** Returns an observation of the wait and the work, not yet started. The key reaches traces, never meters. */
    Observation observation() {
        Part first = parts.get(0);
        return first.template()
                .newObservation()
                .contextualName("lock " + name)
                .lowCardinalityKeyValue("method", name)
                .lowCardinalityKeyValue("mode", first.request().mode().name().toLowerCase(Locale.ROOT))
                .lowCardinalityKeyValue("acquired", "false")
                .highCardinalityKeyValue("key", first.request().keys().get(0));
    }

    /** Takes {@code handle} over, and releases it if even that fails. */
    ManagedHold granted(LockHandle handle, Observation observation) {
        try {
            observation.lowCardinalityKeyValue("acquired", "true");
            return new ManagedHold(handle, parts);
        } catch (Throwable failure) {
            handle.releaseAsync();
            throw failure;
        }
    }

    /** Returns whether {@code holds} have all of this call's keys, so that nobody else has had them meanwhile. */
    boolean isCoveredBy(List<ManagedHold> holds) {
        return parts.stream().allMatch(part -> holds.stream().anyMatch(hold -> hold.covers(part)));
    }
}
