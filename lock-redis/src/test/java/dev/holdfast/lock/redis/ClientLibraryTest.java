package dev.holdfast.lock.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the lock in a class loader of its own, on another Lettuce or without one of its classes. */
class ClientLibraryTest {
    @RegisterExtension
    final Bench bench = new Bench();

    private final RedisServer redis = bench.own(RedisServer.start());

    /** Returns how locking went. */
    public static final class Application implements UnaryOperator<String> {
        @Override
        public String apply(String uri) {
            try (DistributedLock lock = DistributedLock.over(RedisBackend.of(uri))) {
                return "released " + lock.acquire("k", Duration.ofSeconds(40)).release();
            } catch (LockStoreException e) {
                return e.toString();
            }
        }
    }

    /** The pom copies the jars. */
    @SuppressWarnings("unchecked")
    private String run(String lettuce, String missingClass) throws Exception {
        List<URL> jars = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            boolean replaced = !lettuce.isEmpty() && entry.contains("lettuce-core");
            String path = replaced ? "target/clients/lettuce-core-" + lettuce + ".RELEASE.jar" : entry;
            jars.add(Path.of(path).toUri().toURL());
        }
        // It is not closed, since Netty's last thread ends a second after the lock.
        ClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                if (name.equals(missingClass)) {
                    throw new ClassNotFoundException(name);
                }
                return super.findClass(name);
            }
        };
        Object application =
                loader.loadClass(Application.class.getName()).getConstructor().newInstance();
        return ((UnaryOperator<String>) application).apply(redis.uri());
    }

    @Test
    void leastLettuceWorks() throws Exception {
        assertThat(run("6.2.0", "")).isEqualTo("released true");
    }

    @Test
    void olderLettuceIsToldTheLeastVersion() throws Exception {
        assertThat(run("6.1.10", "")).contains("Lettuce 6.2 or later");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "io.lettuce.core.output.NestedMultiOutput",
                "io.lettuce.core.StatefulRedisConnectionImpl",
                "io.lettuce.core.protocol.RedisStateMachine"
            })
    void missingClassIsNamed(String name) throws Exception {
        assertThat(run("", name)).contains(name.substring(name.lastIndexOf('.') + 1));
    }
}
