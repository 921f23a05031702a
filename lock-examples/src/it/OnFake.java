package check;

import dev.holdfast.lock.testkit.fake.FakeLockStore;

public class OnFake implements Runnable {
    @Override
    public void run() {
        try (FakeLockStore store = new FakeLockStore()) {
            Main.exclude(store.newClient(), store.newClient());
        }
    }
}
