package dev.holdfast.lock.testkit.servers;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;

/** A server in a container, on a fixed loopback port so that a restart keeps it. */
final class ContainerRunner implements Runner {
    private final GenericContainer<?> container;
    private final Pattern ready;

    ContainerRunner(
            String image, int inner, int port, String ready, Map<String, String> environment, List<String> command) {
        this.ready = Pattern.compile(ready);
        container = new GenericContainer<>(image);
        container.withEnv(environment);
        container.setCommand(command.toArray(String[]::new));
        container.addExposedPort(inner);
        container.setPortBindings(List.of("127.0.0.1:" + port + ":" + inner));
    }

    /** Asks Testcontainers only where there is a sign of an engine, since its search takes seconds. */
    static boolean isAvailable() {
        return !"local".equalsIgnoreCase(System.getenv("HOLDFAST_SERVERS"))
                && !FakeTime.isWanted()
                && System.getenv("HOLDFAST_PROGRAMS") == null
                && (System.getenv("DOCKER_HOST") != null || Files.exists(Path.of("/var/run/docker.sock")))
                && DockerClientFactory.instance().isDockerAvailable();
    }

    @Override
    public void start() {
        long before = container.getContainerId() == null ? 0 : starts();
        if (container.getContainerId() == null) {
            container.start();
        } else {
            container
                    .getDockerClient()
                    .startContainerCmd(container.getContainerId())
                    .exec();
        }
        Awaitility.await().atMost(Duration.ofMinutes(2)).until(() -> starts() > before);
    }

    @Override
    public void kill() {
        if (container.isRunning()) {
            container
                    .getDockerClient()
                    .killContainerCmd(container.getContainerId())
                    .exec();
            Awaitility.await().until(() -> !container.isRunning());
        }
    }

    @Override
    public void freeze() {
        container
                .getDockerClient()
                .pauseContainerCmd(container.getContainerId())
                .exec();
    }

    @Override
    public void thaw() {
        container
                .getDockerClient()
                .unpauseContainerCmd(container.getContainerId())
                .exec();
    }

    @Override
    public void close() {
        container.stop();
    }

    private long starts() {
        return ready.matcher(container.getLogs()).results().count();
    }
}
