package dev.holdfast.lock.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.compatibility.Client.Hold;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Literal nodes of format 1, and the grants and tokens that they must give. The first release reads them too, which shows
 * that they are its format. Never change a node or an answer here: a fleet has such nodes.
 */
class ZooKeeperFormat1Test {
    private static final String KEY = "eu/7:é";
    private static final String PATH = "/holdfast/@eu%20shop/eu%2F7:%C3%A9";

    private CuratorFramework curator;

    @BeforeEach
    void connect() {
        curator = CuratorFrameworkFactory.newClient(Store.zooKeeper().connectString(), new RetryOneTime(100));
        curator.start();
    }

    @AfterEach
    void disconnect() throws Exception {
        curator.delete().quietly().deletingChildrenIfNeeded().forPath(PATH);
        curator.close();
    }

    @ParameterizedTest
    @EnumSource
    void nodesAreGrantedInTheOrderOfTheirSequence(Version version) throws Exception {
        long a = claim("_c_zz.1-v1x-lock-", "café 1@host/main");
        long b = claim("_c_yy.1-v1s-lock-", "b@h/t");
        claim("not-a-claim-", "ignored@h/t");
        long c = claim("_c_xx.1-v1s-lock-", "c@h/t");
        long d = claim("_c_ww.1-v1p1-lock-", "d@h/t");
        long e = claim("_c_vv.1-v1p2-lock-", "e@h/t");
        claim("_c_uu.1-v1p2-lock-", "f@h/t");

        try (Client client = version.jvm().open(Store.ZOOKEEPER, "reader")) {
            assertThat(client.list("eu/")).isEqualTo("[eu/7:é]");
            assertThat(client.inspect(KEY))
                    .isEqualTo(
                            "held by [café 1 EXCLUSIVE %d], awaited by [b SHARED, c SHARED, d PERMIT, e PERMIT, f PERMIT]",
                            a);

            client.forceRelease(KEY, a + 63);
            assertThat(client.inspect(KEY))
                    .isEqualTo("held by [b SHARED %d, c SHARED %d], awaited by [d PERMIT, e PERMIT, f PERMIT]", b, c);
            assertThat(client.findsBusy("shared", KEY)).isTrue();

            client.forceRelease(KEY, b);
            client.forceRelease(KEY, c);
            assertThat(client.inspect(KEY))
                    .isEqualTo("held by [d PERMIT %d, e PERMIT %d], awaited by [f PERMIT]", d, e);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anyOtherLockNodeIsExclusive(Version version) throws Exception {
        claim("_c_0b9f6c1e-7d52-4c6b-9a57-3c1f1f0d8e11-lock-", "10.0.0.7");

        try (Client client = version.jvm().open(Store.ZOOKEEPER, "reader")) {
            assertThat(client.findsBusy("shared", KEY)).isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource
    void grantIsWrittenInFormat1(Version version) throws Exception {
        try (Client client = version.jvm().open(Store.ZOOKEEPER, "a b")) {
            for (String[] terms : new String[][] {{"exclusive", "x"}, {"shared", "s"}, {"permit", "p2"}}) {
                Hold hold = client.acquire(terms[0], KEY);

                String node = curator.getChildren().forPath(PATH).get(0);
                Stat stat = new Stat();
                byte[] owner = curator.getData().storingStatIn(stat).forPath(PATH + '/' + node);
                assertThat(node).matches("_c_[^/]+-v1" + terms[1] + "-lock-\\d{10}");
                assertThat(new String(owner, UTF_8)).matches("a b@.*/.*");
                assertThat(stat.getEphemeralOwner()).isNotZero();
                assertThat(hold.token()).isEqualTo(stat.getCzxid() * 64);
                hold.release();
            }
        }
    }

    /** Makes a node, and returns the token that it must have once it is granted. */
    private long claim(String name, String owner) throws Exception {
        Stat stat = new Stat();
        curator.create()
                .storingStatIn(stat)
                .creatingParentsIfNeeded()
                .withMode(CreateMode.EPHEMERAL_SEQUENTIAL)
                .forPath(PATH + '/' + name, owner.getBytes(UTF_8));
        return stat.getCzxid() * 64;
    }
}
