package dev.holdfast.lock.spi;

import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Lets a backend refuse and quote a user's values in the lock's own words. */
public final class Arguments {
    private static final int MAX_QUOTED = 200;

    private Arguments() {}

    /** Returns a value, or throws an {@link IllegalArgumentException} that names it if it is null. */
    public static <T> T present(String name, @Nullable T value) {
        if (value == null) {
            throw new IllegalArgumentException(name + " is null, but must be given");
        }
        return value;
    }

    /** Quotes a value's text so that it stays one short piece of one log line. */
    public static String quote(Object value) {
        String text = value.toString();
        StringBuilder quoted = new StringBuilder("\"");
        text.codePoints().limit(MAX_QUOTED).forEach(c -> {
            switch (Character.getType(c)) {
                case Character.CONTROL, Character.SURROGATE, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR ->
                    quoted.append("\\u").append(HexFormat.of().toHexDigits((char) c));
                default -> quoted.append(c == '"' || c == '\\' ? "\\" : "").appendCodePoint(c);
            }
        });
        return quoted.append(text.codePointCount(0, text.length()) > MAX_QUOTED ? "\"..." : "\"")
                .toString();
    }
}
