package dev.holdfast.lock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A lock in a {@link Jvm}. The modes are those of {@link Member}. */
record Client(Jvm jvm, String id) implements AutoCloseable {

    record Hold(Jvm jvm, String id, long token) {
        void release() {
            assertThat(jvm.ask("release", id).join())
                    .as("whether the hold lasted until its release")
                    .isEqualTo("true");
        }
    }

    Hold acquire(String mode, String key) {
        return acquireAsync(mode, key).join();
    }

    CompletableFuture<Hold> acquireAsync(String mode, String key) {
        return jvm.ask("acquire", id, mode, key, Duration.ofMinutes(1)).thenApply(answer -> {
            assertThat(answer).as("%s %s, after a minute", mode, key).isNotEqualTo(Member.BUSY);
            String[] words = answer.split(" ", 2);
            return new Hold(jvm, words[0], Long.parseLong(words[1]));
        });
    }

    /** Returns the token of a hold that is released at once. */
    long takeAndRelease(String key) {
        Hold hold = acquire("exclusive", key);
        hold.release();
        return hold.token();
    }

    /** Makes one attempt, and gives back what it gets. */
    boolean findsBusy(String mode, String key) {
        String answer = jvm.ask("acquire", id, mode, key, Duration.ZERO).join();
        if (answer.equals(Member.BUSY)) {
            return true;
        }
        jvm.ask("release", answer.split(" ", 2)[0]).join();
        return false;
    }

    /** Returns a text such as {@code held by [a SHARED 17, b SHARED 18], awaited by [c EXCLUSIVE]}. */
    String inspect(String key) {
        return jvm.ask("inspect", id, key).join();
    }

    String list(String prefix) {
        return jvm.ask("list", id, prefix).join();
    }

    void forceRelease(String key, long token) {
        assertThat(jvm.ask("force", id, key, token).join())
                .as("whether a holder of %s had token %d", key, token)
                .isEqualTo("true");
    }

    @Override
    public void close() {
        jvm.ask("close", id).join();
    }
}
