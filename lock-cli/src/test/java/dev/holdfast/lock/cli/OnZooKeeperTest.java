package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.cli.Shell.Result;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.servers.ZooKeeperServer;
import dev.holdfast.lock.zookeeper.ZooKeeperBackend;
import java.util.Map;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.ZooDefs;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class OnZooKeeperTest extends StoreCases {
    private static final ZooKeeperServer SERVER = ZooKeeperServer.start();

    @AfterAll
    static void stop() {
        SERVER.close();
    }

    @Override
    LockBackend backend() {
        return ZooKeeperBackend.builder(SERVER.connectString()).build();
    }

    @Override
    Map<String, String> variables() {
        return Map.of("HOLDFAST_STORE", "zookeeper://" + SERVER.connectString());
    }

    @Test
    void lookingMakesNoNode() throws Exception {
        try (CuratorFramework admin = admin()) {
            admin.create().forPath("/untouched");

            Result looks = shell.run("export HOLDFAST_PREFIX=/untouched/locks; holdfast list && holdfast jobs report");

            assertThat(looks.out()).as(looks.err()).contains("No key is held", "/untouched/locks", "no run");
            assertThat(admin.checkExists().forPath("/untouched").getCversion()).isZero();
        }
    }

    @Test
    void logsInByDigest() throws Exception {
        try (CuratorFramework admin = admin()) {
            admin.create().withACL(ZooDefs.Ids.CREATOR_ALL_ACL).forPath("/guarded");
            String run = " holdfast run key --prefix /guarded --user ops -- echo ran";

            assertThat(shell.run("HOLDFAST_PASSWORD=wrong" + run).status()).isEqualTo(69);
            assertThat(shell.run("HOLDFAST_PASSWORD=secret" + run).out()).isEqualTo("ran\n");
        }
    }

    private static CuratorFramework admin() {
        CuratorFramework client = CuratorFrameworkFactory.builder()
                .connectString(SERVER.connectString())
                .authorization("digest", "ops:secret".getBytes(UTF_8))
                .retryPolicy(new RetryOneTime(100))
                .build();
        client.start();
        return client;
    }
}
