package dev.holdfast.lock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.cluster.SlotHash;
import java.net.URLEncoder;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/**
 * The names of a namespace's Redis keys: {@code <prefix>{<bucket>}:<kind>:<namespace>:<key>}. The hash tag is the
 * library's own and comes first, so that braces in a user's key are harmless.
 */
final class KeyNames {
    static final int BUCKETS = 1_024;

    private static final List<String> TAGS = IntStream.range(0, BUCKETS)
            .mapToObj(bucket -> '{' + HexFormat.of().toHexDigits(bucket, 3) + "}:")
            .toList();

    private final String prefix;
    /** It is URL-encoded, so that its first colon is its end. */
    private final String namespace;

    KeyNames(String prefix, String namespace) {
        this.prefix = prefix;
        this.namespace = URLEncoder.encode(namespace, UTF_8) + ':';
    }

    /** Returns the keys that line.lua describes, in its order. */
    List<String> of(String key) {
        String name = namespace + key;
        return inBucket(bucketOf(name), name);
    }

    /** Its kind has five letters, so that no {@link #pattern} matches it. */
    String memoOf(String key) {
        String name = namespace + key;
        return prefix + TAGS.get(bucketOf(name)) + "memo1:" + name;
    }

    /** Returns the cluster slot that one request's keys share. */
    static int slot(List<String> keys) {
        return SlotHash.getSlot(keys.get(0).getBytes(UTF_8));
    }

    /** Returns keys that no lock has, since a lock's name has a colon. */
    List<String> probe(int bucket, String clientId) {
        return inBucket(bucket, clientId);
    }

    /** Returns what comes before a client's id in the name of its channel. */
    String channels() {
        return prefix + "wake:";
    }

    /** Returns a SCAN pattern for the {@code hold} and {@code line} keys of the user's keys with a prefix. */
    String pattern(String keyPrefix) {
        return literal(prefix) + "{???}:????:" + literal(namespace + keyPrefix) + '*';
    }

    /** Returns the user's key in a name that matched a {@link #pattern}. */
    String keyIn(String name) {
        return name.substring(prefix.length() + "{000}:hold:".length() + namespace.length());
    }

    private static int bucketOf(String name) {
        CRC32 hash = new CRC32();
        hash.update(name.getBytes(UTF_8));
        return (int) (hash.getValue() % BUCKETS);
    }

    private List<String> inBucket(int bucket, String name) {
        String tag = TAGS.get(bucket);
        return List.of(
                prefix + tag + "hold:" + name,
                prefix + tag + "line:" + name,
                prefix + tag + "claims:" + name,
                prefix + tag + "token");
    }

    private static String literal(String text) {
        return text.replaceAll("[*?\\[\\]\\\\]", "\\\\$0");
    }
}
