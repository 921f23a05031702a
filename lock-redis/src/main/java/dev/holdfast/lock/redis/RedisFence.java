package dev.holdfast.lock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.spi.Arguments;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisScriptingCommands;
import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reads and writes string values in Redis only for the newest holder of a lock, whichever store keeps that lock.
 *
 * <pre>{@code
 * long stock = Long.parseLong(fence.get("stock", l.fencingToken()).orElseThrow());
 * fence.set("stock", Long.toString(stock - 1), l.fencingToken());
 * }</pre>
 *
 * <p>The highest token seen stays beside the value, at {@code {key}:fence}, or at {@code key:fence} if the key has a hash
 * tag. Delete the two together. It is thread-safe if its connection is.
 */
public final class RedisFence {
    private static final String SOURCE = Script.read("fence");

    private final Scripting redis;

    interface Scripting {
        List<String> eval(String script, List<String> keys, List<String> arguments);
    }

    RedisFence(Scripting redis) {
        this.redis = redis;
    }

    /** Returns a fence that uses a Lettuce connection's {@code sync()} commands, on one server or a cluster. */
    public static RedisFence of(RedisScriptingCommands<String, String> commands) {
        Arguments.present("commands", commands);
        return new RedisFence((script, keys, arguments) -> commands.eval(
                script, ScriptOutputType.MULTI, keys.toArray(String[]::new), arguments.toArray(String[]::new)));
    }

    /**
     * Reads a value, and shuts out lower tokens from now on. Read through the fence whatever you will write back: fencing
     * only the write still loses updates.
     *
     * @throws LockLostException if a higher token has been here
     */
    public Optional<String> get(String key, long token) {
        return run(key, token, List.of()).stream().skip(1).findFirst();
    }

    /**
     * Sets a value, and keeps its expiry.
     *
     * @throws LockLostException if a higher token has been here. Nothing is changed then
     */
    public void set(String key, String value, long token) {
        run(key, token, List.of(value));
    }

    private List<String> run(String key, long token, List<String> value) {
        if (token < 1) {
            throw new IllegalArgumentException("token is " + token + ", but must be at least 1");
        }
        List<String> arguments = Stream.concat(Stream.of(String.format(Locale.ROOT, "%019d", token)), value.stream())
                .toList();
        List<String> reply = redis.eval(SOURCE, List.of(key, stampOf(key)), arguments);
        long stamp = Long.parseLong(reply.get(0));
        if (stamp != token) {
            throw new LockLostException(
                    key, "The fence of \"" + key + "\" refused token " + token + ": it has seen " + stamp, null);
        }
        return reply;
    }

    private static String stampOf(String key) {
        String stamp = key.indexOf('}') < 0 ? '{' + key + "}:fence" : key + ":fence";
        if (SlotHash.getSlot(stamp.getBytes(UTF_8)) != SlotHash.getSlot(key.getBytes(UTF_8))) {
            throw new IllegalArgumentException("key is \"" + key
                    + "\", but must not be empty, and must have a hash tag if it has a closing brace");
        }
        return stamp;
    }
}
