package dev.holdfast.lock.spring;

import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.zookeeper.ZooKeeperBackend;
import org.apache.curator.framework.CuratorFramework;
import org.springframework.context.ApplicationContext;

/** Finds the application's ZooKeeper. */
final class ZooKeeperSetup {

    private ZooKeeperSetup() {}

    static LockBackend backend(LockSettings settings, ApplicationContext context) {
        HoldfastProperties.Zookeeper values = settings.values().zookeeper();
        String connectString = values.connectString();
        ZooKeeperBackend.Builder builder;
        if (connectString != null) {
            builder = settings.checked("zookeeper.connect-string", () -> ZooKeeperBackend.builder(connectString));
        } else {
            CuratorFramework client =
                    context.getBeanProvider(CuratorFramework.class).getIfUnique();
            if (client == null) {
                throw new IllegalStateException("Holdfast has no ZooKeeper: set "
                        + settings.name("zookeeper.connect-string") + ", or define one CuratorFramework bean");
            }
            builder = ZooKeeperBackend.builder(client);
        }
        settings.apply("zookeeper.base-path", values.basePath(), builder::basePath);
        return builder.build();
    }
}
