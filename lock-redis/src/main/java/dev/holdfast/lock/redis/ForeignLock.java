package dev.holdfast.lock.redis;

/**
 * How another library keeps a lock, in the terms of foreign.lua.
 *
 * @param library its name, for messages
 * @param type {@code hash} or {@code string}
 * @param keyPrefix what it puts before a lock's name
 * @param channels how the names of its channels begin, or empty if its waiters poll
 */
record ForeignLock(String library, String type, String keyPrefix, String channels) {
    private static final String SOURCE = Script.read("foreign");

    static ForeignLock redisson() {
        return new ForeignLock("Redisson", "hash", "", "redisson_lock__channel");
    }

    static ForeignLock springIntegration(String registryKey) {
        return new ForeignLock("Spring Integration", "string", registryKey + ':', registryKey + "-channel");
    }

    static ForeignLock plainKeys(String prefix) {
        return new ForeignLock("plain keys", "string", prefix, "");
    }

    Script script(String leaseMillis) {
        return Script.of(SOURCE, type, channels, leaseMillis);
    }
}
