package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Takes a key that no user can name, waits for it, renews both claims, hands it over and releases it. That sends every
 * kind of request that a lock does. The modes differ only in their nodes' names.
 */
final class Trial {
    private Trial() {}

    static CompletableFuture<?> run(LockStore store, String clientId) {
        Claim first = new TrialClaim(clientId + ".trial1");
        Claim second = new TrialClaim(clientId + ".trial2");
        CompletableFuture<?> taken = expect(store.join(first), Standing.Granted.class);
        CompletableFuture<?> queued = expect(store.join(second), Standing.Waiting.class);
        return CompletableFuture.allOf(taken, queued)
                .thenCompose(unused -> {
                    CompletableFuture<?> renewed =
                            expect(store.renew(List.of(first)).get(0), Standing.Granted.class);
                    return CompletableFuture.allOf(renewed, store.leave(first, true));
                })
                .thenCompose(unused -> expect(store.renew(List.of(second)).get(0), Standing.Granted.class))
                .thenCompose(unused -> store.leave(second, true));
    }

    private static CompletableFuture<?> expect(CompletableFuture<Standing> answer, Class<? extends Standing> right) {
        return answer.thenAccept(standing -> {
            if (!right.isInstance(standing)) {
                throw new RefusedException(
                        "a trial lock was answered with " + standing + ", not " + right.getSimpleName(), null);
            }
        });
    }

    private record TrialClaim(String id) implements Claim {
        @Override
        public String key() {
            return Layout.TRIAL_KEY;
        }

        @Override
        public LockMode mode() {
            return LockMode.EXCLUSIVE;
        }

        @Override
        public int limit() {
            return 1;
        }

        @Override
        public Duration minimumHold() {
            return Duration.ZERO;
        }

        @Override
        public boolean waits() {
            return true;
        }

        @Override
        public Owner owner() {
            return new Owner("holdfast", "", "start-check");
        }

        @Override
        public void handedOver(long token) {}

        @Override
        public void recheck() {}
    }
}
