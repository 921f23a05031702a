package check;

import dev.holdfast.lock.zookeeper.ZooKeeperBackend;

public class OnZooKeeper implements Runnable {
    @Override
    public void run() {
        Main.lockOver(ZooKeeperBackend.of(System.getProperty("zookeeper")));
    }
}
