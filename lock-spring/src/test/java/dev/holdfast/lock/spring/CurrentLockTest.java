package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CurrentLockTest {
    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock lock = store.newClient();

    static class Accounts {
        @WithLock(key = "'account'")
        public long debit() {
            CurrentLock.handle().ensureHeld();
            return CurrentLock.handle().fencingToken();
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @WithLock(key = "'stock'")
    @interface Stock {}

    static class Limited {
        @WithLock(key = "'account'", holdAtMost = "1m")
        public void one(Runnable body) {
            body.run();
        }

        @Stock
        @WithLock(key = "'account'", holdAtMost = "1m")
        public void two(Runnable body) {
            body.run();
        }
    }

    @AfterEach
    void closeStore() {
        store.close();
    }

    @Test
    void methodCanBeCalledWithNoContext() {
        Accounts accounts = new Accounts();
        assertThatThrownBy(accounts::debit).hasMessageContaining("CurrentLock.run");
        LockHandle held = lock.acquire("account", Duration.ZERO);
        assertThat(CurrentLock.<Long, RuntimeException>execute(held, lent -> accounts.debit()))
                .isEqualTo(held.fencingToken());
        assertThat(held.isHeld()).isTrue();
        store.loseHold("account");
        assertThatThrownBy(() -> CurrentLock.run(held, lent -> accounts.debit()))
                .isInstanceOf(LockLostException.class);
        assertThatThrownBy(CurrentLock::handle).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void handleExtendsAndConfirmsItsHold() {
        Contexts.over(store).withBean(Limited.class).run(context -> {
            Limited limited = context.getBean(Limited.class);
            for (Consumer<Runnable> method : List.<Consumer<Runnable>>of(limited::one, limited::two)) {
                assertThatThrownBy(() -> method.accept(() -> {
                            LockHandle hold = CurrentLock.handle();
                            hold.extend(Duration.ofMinutes(5));
                            store.advance(Duration.ofMinutes(2));
                            assertThat(hold.isHeld()).isTrue();
                            Contexts.steal(lock, "account");
                            assertThatThrownBy(hold::confirm).isInstanceOf(LockLostException.class);
                        }))
                        .isInstanceOf(LockLostException.class);
            }
        });
    }
}
