package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.testkit.servers.GaleraCluster;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;

/** Clusters, failovers and servers with settings of their own. They are one class so that their waits overlap. */
class DeploymentTest implements PostgresFailoverCases, MariaDbSetUpCases, GaleraCases {
    private static CompletableFuture<GaleraCluster> galera;

    private final Bench bench = new Bench(TestDatabase.POSTGRES);

    @BeforeAll
    static void startGalera() {
        galera = CompletableFuture.supplyAsync(GaleraCluster::start, task -> new Thread(task).start());
    }

    @Override
    public Bench bench() {
        return bench;
    }

    @Override
    public GaleraCluster galera() {
        return galera.join();
    }

    @AfterEach
    void closeBench() throws Exception {
        bench.close();
    }

    @AfterAll
    static void stopGalera() {
        galera.join().close();
    }
}
