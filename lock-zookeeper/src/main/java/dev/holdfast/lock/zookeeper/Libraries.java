package dev.holdfast.lock.zookeeper;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.Version;

/**
 * The versions of the client libraries that the application brought. One that cannot be read counts as new enough.
 *
 * @param curator such as {@code 5.9.0}
 * @param zooKeeper such as {@code 3.9.3}
 */
record Libraries(String curator, String zooKeeper) {
    static final String LEAST = "Holdfast needs Curator 5.6 and the ZooKeeper client 3.9, or later ones";

    /** Unlike the manifest, this is still Curator's own in a merged jar. */
    private static final String CURATOR_POM = "/META-INF/maven/org.apache.curator/curator-framework/pom.properties";

    private static final Pattern NUMBERS = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})");

    static Libraries find() {
        Properties pom = new Properties();
        try (InputStream in = CuratorFramework.class.getResourceAsStream(CURATOR_POM)) {
            if (in != null) {
                pom.load(in);
            }
        } catch (IOException unreadable) {
            pom.clear();
        }
        return new Libraries(
                pom.getProperty("version", "of an unknown version"),
                Version.getVersion().replaceFirst("-$", ""));
    }

    boolean canLock() {
        return !isBefore(zooKeeper, 3, 7);
    }

    /** Returns whether an event names its transaction, which a {@link Watch} needs to see a signal. */
    boolean eventsHaveIds() {
        return !isBefore(zooKeeper, 3, 9);
    }

    /** Returns whether Curator drops a chroot when it takes the servers' addresses from their configuration. */
    boolean trackerDropsChroot() {
        return isBefore(curator, 5, 6);
    }

    boolean isCuratorKnown() {
        return NUMBERS.matcher(curator).lookingAt();
    }

    List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        if (!eventsHaveIds()) {
            warnings.add(
                    "The ZooKeeper client is " + zooKeeper + ", so a contended hand-over costs one more round trip."
                            + " The least version that Holdfast supports is 3.9");
        }
        if (trackerDropsChroot()) {
            warnings.add("Curator is " + curator + ", whose ensemble tracker can drop a chroot, and then a key has two"
                    + " holders. The least version that Holdfast supports is 5.6");
        }
        return warnings;
    }

    @Override
    public String toString() {
        return "Curator " + curator + " and the ZooKeeper client " + zooKeeper;
    }

    private static boolean isBefore(String version, int major, int minor) {
        Matcher numbers = NUMBERS.matcher(version);
        if (!numbers.lookingAt()) {
            return false;
        }
        int first = Integer.parseInt(numbers.group(1));
        return first < major || (first == major && Integer.parseInt(numbers.group(2)) < minor);
    }
}
