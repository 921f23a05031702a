package dev.holdfast.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.Journal;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the keys are: {@code base/key}, or {@code base/@namespace/key}. Both parts are percent-encoded, so neither holds
 * an {@code @} or a slash, and no two share a path.
 */
final class Layout {
    /** No user's key is empty. Its node is beside the keys, is no key's and no namespace's, and is this client's alone. */
    static final String TRIAL_KEY = "";

    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    /** The root and a slash. */
    private final String prefix;

    private final String clientId;

    Layout(String clientNamespace, String basePath, String namespace, String clientId) {
        this.clientId = clientId;
        this.prefix = (clientNamespace.isEmpty() ? "" : '/' + clientNamespace)
                + (basePath.equals("/") ? "" : basePath)
                + (namespace.isEmpty() ? "" : "/@" + encode(namespace))
                + '/';
    }

    /** Returns the parent of the keys' nodes. */
    String root() {
        return prefix.length() == 1 ? prefix : prefix.substring(0, prefix.length() - 1);
    }

    /** Returns the paths from the top down to the root. */
    List<String> ancestors() {
        List<String> paths = new ArrayList<>();
        for (int slash = prefix.indexOf('/', 1); slash > 0; slash = prefix.indexOf('/', slash + 1)) {
            paths.add(prefix.substring(0, slash));
        }
        return paths;
    }

    /** Returns the parent of the memos' buckets, which is no key's node and no trial's. Its name has the format's version. */
    String memoRoot() {
        return prefix + "~memo-1";
    }

    /** Names are hashes in 4,096 buckets, so that a listing stays small however many memos there are. */
    String memoOf(String key) {
        String id = Journal.Key.of("", key).id();
        return memoRoot() + '/' + id.substring(0, 3) + '/' + id.substring(3);
    }

    String pathOf(String key) {
        if (key.equals(TRIAL_KEY)) {
            return prefix + '~' + clientId;
        }
        boolean reserved = key.equals(".") || key.equals("..") || (prefix.length() == 1 && key.equals("zookeeper"));
        return reserved
                ? prefix + '%' + HEX.toHexDigits((byte) key.charAt(0)) + key.substring(1)
                : prefix + encode(key);
    }

    /** Returns the key whose node has this name, or null if it is no key's. */
    @Nullable
    String keyOf(String name) {
        try {
            String key = URLDecoder.decode(name, UTF_8);
            return pathOf(key).equals(prefix + name) ? key : null;
        } catch (IllegalArgumentException notEncoded) {
            return null;
        }
    }

    private static String encode(String text) {
        StringBuilder name = new StringBuilder(text.length());
        for (byte b : text.getBytes(UTF_8)) {
            if (b > 0 && (Character.isLetterOrDigit(b) || b == '-' || b == '_' || b == '.' || b == ':')) {
                name.append((char) b);
            } else {
                HEX.toHexDigits(name.append('%'), b);
            }
        }
        return name.toString();
    }
}
