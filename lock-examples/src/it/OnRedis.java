package check;

import dev.holdfast.lock.redis.RedisBackend;

public class OnRedis implements Runnable {
    @Override
    public void run() {
        Main.lockOver(RedisBackend.of(System.getProperty("redis")));
    }
}
