package dev.holdfast.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.MemoStore;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.Op;
import org.jspecify.annotations.Nullable;

/**
 * The data of a memo's node: {@code <stamp> <keep until> <content>}.
 *
 * <p>The node has one empty child, whose name is the stamp, and each change deletes that child in its transaction. A node's
 * own version would not do for the comparison, since it starts again when the node is swept and made anew.
 */
record MemoNode(MemoStore.Entry entry, long keepUntil) {
    private static final Pattern DATA = Pattern.compile("(?s)([\\d-]{1,40}) (\\d{1,18}) (.*)");

    /** One that cannot be read is never swept, and has a content that no client accepts. */
    static MemoNode parse(byte @Nullable [] data) {
        Matcher fields = DATA.matcher(data == null ? "" : new String(data, UTF_8));
        return fields.matches()
                ? new MemoNode(new MemoStore.Entry(fields.group(1), fields.group(3)), Long.parseLong(fields.group(2)))
                : new MemoNode(new MemoStore.Entry("", ""), Long.MAX_VALUE);
    }

    byte[] data() {
        return (entry.stamp() + ' ' + keepUntil + ' ' + entry.content()).getBytes(UTF_8);
    }

    /** Returns the steps that delete the node at {@code path} if it is still this one. */
    List<Op> removal(String path) {
        return List.of(Op.delete(path + '/' + entry.stamp(), -1), Op.delete(path, -1));
    }
}
