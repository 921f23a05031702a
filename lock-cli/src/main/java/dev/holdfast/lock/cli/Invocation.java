package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * This process's arguments and environment, as UTF-8 whatever the locale. Under cron's C locale the JVM turns every other
 * byte than ASCII into U+FFFD, so a script would lock another key than its service.
 */
final class Invocation {
    /** No key or namespace may have it, so text that could not be read is refused and never locked. */
    private static final char UNREADABLE = '\uD800';

    private final List<byte[]> bytes;
    private final List<String> arguments;
    private final List<byte[]> environment = entries("environ");

    Invocation(String[] decoded) {
        List<byte[]> all = entries("cmdline");
        List<byte[]> last = all.subList(Math.max(0, all.size() - decoded.length), all.size());
        // They differ where there is no /proc, or the launcher took arguments from a file.
        boolean same = last.size() == decoded.length
                && IntStream.range(0, decoded.length)
                        .allMatch(
                                i -> ascii(new String(last.get(i), ISO_8859_1)).equals(ascii(decoded[i])));
        this.bytes = same
                ? last
                : Arrays.stream(decoded)
                        .map(text -> text.replace('\uFFFD', '?').getBytes(UTF_8))
                        .toList();
        this.arguments = IntStream.range(0, decoded.length)
                .mapToObj(i -> same ? decode(last.get(i), decoded[i]) : marked(decoded[i]))
                .toList();
    }

    List<String> arguments() {
        return arguments;
    }

    /** Returns the last arguments as they were given. */
    List<byte[]> lastArguments(int count) {
        return bytes.subList(bytes.size() - count, bytes.size());
    }

    /** Returns each {@code NAME=value} as it was given, or nothing where there is no /proc. */
    List<byte[]> environment() {
        return environment;
    }

    /** Returns null for a variable that is unset or empty. */
    @Nullable
    String variable(String name) {
        String decoded = System.getenv(name);
        if (decoded == null || decoded.isEmpty()) {
            return null;
        }
        return environment.stream()
                .filter(entry -> new String(entry, ISO_8859_1).startsWith(name + '='))
                .map(entry -> decode(Arrays.copyOfRange(entry, name.length() + 1, entry.length), decoded))
                .findFirst()
                .orElseGet(() -> marked(decoded));
    }

    private static String decode(byte[] text, String byLocale) {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(text)).toString();
        } catch (CharacterCodingException e) {
            return marked(byLocale);
        }
    }

    private static String marked(String byLocale) {
        return byLocale.replace('\uFFFD', UNREADABLE);
    }

    private static String ascii(String text) {
        return text.replaceAll("\\P{ASCII}", "");
    }

    private static List<byte[]> entries(String file) {
        List<byte[]> entries = new ArrayList<>();
        try {
            String[] parts = Proc.read("self", file).split("\0", -1);
            for (int i = 0; i < parts.length - 1; i++) {
                entries.add(parts[i].getBytes(ISO_8859_1));
            }
            return entries;
        } catch (IOException noProc) {
            return List.of();
        }
    }
}
