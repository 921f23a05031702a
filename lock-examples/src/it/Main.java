package check;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spi.LockBackend;
import java.time.Duration;
import java.util.List;

/** Runs a project's programs in one JVM. Its arguments are the project's name, and then their classes. */
public class Main {
    public static void main(String[] arguments) throws ReflectiveOperationException {
        List<String> programs = List.of(arguments).subList(1, arguments.length);
        for (String program : programs) {
            ((Runnable) Class.forName("check." + program).getConstructor().newInstance()).run();
        }
        System.out.println(arguments[0] + " locks: " + programs);
    }

    static void lockOver(LockBackend backend) {
        try (DistributedLock lock = DistributedLock.over(backend);
                DistributedLock other = DistributedLock.over(backend)) {
            exclude(lock, other);
        }
    }

    static void exclude(DistributedLock lock, DistributedLock other) {
        try (var held = lock.acquire("account:42", Duration.ofSeconds(10))) {
            if (other.tryAcquire("account:42").isPresent()) {
                throw new AssertionError("two holders");
            }
        }
    }
}
