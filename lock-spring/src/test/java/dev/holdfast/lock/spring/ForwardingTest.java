package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockListener;
import dev.holdfast.lock.LockRequest;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A wrapper that inherits a default method compiles, and hides what the wrapped lock does in its place. */
class ForwardingTest {
    private static final Map<Class<?>, Object> SAMPLES = Map.ofEntries(
            Map.entry(String.class, "k"),
            Map.entry(Duration.class, Duration.ofSeconds(7)),
            Map.entry(LockRequest.class, LockRequest.exclusive("k")),
            Map.entry(LockListener.class, (LockListener) event -> {}),
            Map.entry(Function.class, Function.identity()),
            Map.entry(CompletableFuture.class, CompletableFuture.completedFuture(null)),
            Map.entry(boolean.class, true),
            Map.entry(int.class, 3),
            Map.entry(long.class, 5L));

    static Stream<Method> lockMethods() {
        return Stream.of(DistributedLock.class.getMethods())
                .filter(method -> !Modifier.isStatic(method.getModifiers()))
                .filter(method -> !method.getName().matches("withLock|tryWithLock")); // no lock overrides these
    }

    @ParameterizedTest
    @MethodSource("lockMethods")
    void starterLockCallsTheSameMethodOfTheLockInside(Method method) throws ReflectiveOperationException {
        Object[] arguments =
                Stream.of(method.getParameterTypes()).map(SAMPLES::get).toArray();
        List<Method> reached = new ArrayList<>();
        DistributedLock inside = (DistributedLock) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {DistributedLock.class}, (proxy, called, passed) -> {
                    reached.add(called);
                    for (int i = 0; i < arguments.length; i++) {
                        if (!(arguments[i] instanceof Function)) { // work may be wrapped
                            assertThat(passed[i]).isEqualTo(arguments[i]);
                        }
                    }
                    return SAMPLES.get(called.getReturnType());
                });

        method.invoke(new RestartableLock(() -> inside), arguments);

        assertThat(reached).containsExactly(method);
    }

    @ParameterizedTest
    @ValueSource(classes = {ManagedHold.class, JointHandle.class})
    void handleInheritsNoDefaultMethod(Class<? extends LockHandle> wrapper) {
        assertThat(wrapper.getMethods()).noneMatch(Method::isDefault);
    }
}
