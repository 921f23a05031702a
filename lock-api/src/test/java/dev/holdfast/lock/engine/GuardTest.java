package dev.holdfast.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class GuardTest {
    private final List<String> steps = new ArrayList<>();
    private final Guard guard = new Guard(new Guard.Mender() {
        @Override
        public void ringSoon(Throwable cause) {}

        @Override
        public boolean hasRested() {
            return true;
        }

        @Override
        public void repair(Throwable cause) {
            steps.add("repair after " + cause.getMessage());
        }
    });

    @Test
    void actionThatThrowsLetsTheRestRunAndIsRepairedAtTheAlarm() {
        guard.run(() -> {
            guard.after(() -> {
                throw new OutOfMemoryError("the first action");
            });
            guard.after(() -> steps.add("second action"));
        });
        guard.ring(() -> steps.add("alarm"));

        assertThat(steps).containsExactly("second action", "repair after the first action", "alarm");
    }

    @Test
    void changeThatThrowsIsRepairedOnceBeforeTheNext() {
        assertThatThrownBy(() -> guard.run(() -> {
                    throw new StackOverflowError("a change");
                }))
                .isInstanceOf(StackOverflowError.class);
        guard.run(() -> steps.add("next"));
        guard.run(() -> steps.add("last"));

        assertThat(steps).containsExactly("repair after a change", "next", "last");
    }
}
