package check;

import dev.holdfast.lock.mongodb.MongoBackend;

public class OnMongo implements Runnable {
    @Override
    public void run() {
        Main.lockOver(MongoBackend.of(System.getProperty("mongodb")));
    }
}
