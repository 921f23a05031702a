package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.testkit.servers.ZooKeeperServer;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** One server for tests that mostly wait, and so run at the same time. Each has clients and a base path of its own. */
@Execution(ExecutionMode.CONCURRENT)
abstract class SideBySide {
    static final String KEY = "account:42";
    static final ZooKeeperServer SERVER = ZooKeeperServer.start();
    static final int PORT = SERVER.port();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(SERVER::close));
    }

    final Clients clients = new Clients(PORT);

    @AfterEach
    void closeClients() throws Exception {
        clients.close();
    }

    /** Runs the tasks at the same time, and throws what any of them threw. */
    static <T> void together(List<Callable<T>> tasks) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            for (Future<T> task : threads.invokeAll(tasks)) {
                task.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }
}
