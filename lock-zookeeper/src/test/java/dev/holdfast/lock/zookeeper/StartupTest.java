package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.zookeeper.Clients.acl;
import static dev.holdfast.lock.zookeeper.Clients.aclProvider;
import static dev.holdfast.lock.zookeeper.Clients.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.testkit.servers.ZooKeeperServer;
import java.time.Duration;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StartupTest extends SideBySide {

    @Test
    void reportSaysWhatWasFoundAndTheTrialLeavesNothing() throws Exception {
        CuratorFramework client = clients.curator(PORT, builder -> builder.sessionTimeoutMs(600_000));

        StoreReport report =
                clients.store(ZooKeeperBackend.builder(client)).report().orElseThrow();

        assertThat(report.server()).startsWith("ZooKeeper ");
        assertThat(report.place()).isEqualTo("path " + clients.base);
        assertThat(report.lease()).as("as the server clamped it").isEqualTo(Duration.ofMinutes(2));
        assertThat(report.survives()).isEqualTo("a restart, but not the loss of a server");
        assertThat(report.warnings()).isEmpty();
        assertThat(client.getChildren().forPath(clients.base)).isEmpty();
    }

    /** The start check does not wait long for it, so a busy machine may need a few starts. */
    @Test
    void reportNamesTheServersVersion() {
        until(() -> {
            try (LockStore store = clients.store(PORT)) {
                return store.report().orElseThrow().server().matches("ZooKeeper 3\\.\\d+\\.\\d+");
            }
        });
    }

    @Test
    void standaloneServersInOneConnectStringGetAWarning() {
        String servers = SERVER.connectString()
                + ','
                + clients.closeLater(ZooKeeperServer.start()).connectString();

        assertThat(clients.store(ZooKeeperBackend.builder(servers))
                        .report()
                        .orElseThrow()
                        .warnings())
                .singleElement()
                .asString()
                .contains("standalone", "a holder on each");
    }

    @ParameterizedTest
    @ValueSource(ints = {Perms.CREATE, Perms.READ, Perms.DELETE})
    void aclProviderThatWithholdsARightIsRefusedAndLeavesNoNode(int right) throws Exception {
        clients.admin.create().forPath(clients.base);
        CuratorFramework client =
                clients.curator(PORT, builder -> builder.aclProvider(aclProvider(path -> acl(Perms.ALL & ~right))));

        assertThatThrownBy(() -> clients.lock(client))
                .hasCauseInstanceOf(RefusedException.class)
                .hasMessageContaining("may not create, read and delete");
        until(() -> client.getZookeeperClient().getZooKeeper().getEphemerals().isEmpty());
    }

    @Test
    void credentialsThatTheServersRejectAreARefusal() {
        CuratorFramework client =
                clients.curator(PORT, builder -> builder.authorization("unknown", "hunter2".getBytes(UTF_8)));
        until(() -> client.getZookeeperClient().getZooKeeper().getState() == ZooKeeper.States.AUTH_FAILED);

        assertThatThrownBy(() -> clients.lock(client))
                .hasCauseInstanceOf(RefusedException.class)
                .hasMessageContaining("credentials")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void clientThatCannotBeMadeGivesItsCause() {
        ZKClientConfig config = new ZKClientConfig();
        config.setProperty(ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET, "com.shop.MissingSocket");
        CuratorFramework client = clients.curator(PORT, builder -> builder.zkClientConfig(config));

        assertThatThrownBy(() -> clients.lock(client))
                .hasRootCauseInstanceOf(ClassNotFoundException.class)
                .hasMessageContaining("com.shop.MissingSocket");
    }
}
