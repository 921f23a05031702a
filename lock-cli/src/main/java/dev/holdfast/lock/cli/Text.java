package dev.holdfast.lock.cli;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Makes text from the store or the user harmless to a terminal, and lays it out. */
final class Text {

    private Text() {}

    /** Escapes, as JSON does, whatever could move the cursor, reorder a line or hide in it. */
    static String visible(String text) {
        StringBuilder shown = new StringBuilder();
        text.codePoints().forEach(point -> {
            if (isVisible(point)) {
                shown.appendCodePoint(point);
            } else {
                for (char unit : Character.toChars(point)) {
                    shown.append("\\u").append(HexFormat.of().toHexDigits(unit));
                }
            }
        });
        return shown.toString();
    }

    /** Returns a key as it is, or as a JSON string where it could be mistaken for another. */
    static String key(String key) {
        boolean plain = visible(key).equals(key) && !key.startsWith("\"") && !key.matches("(?s)\\h.*|.*\\h");
        return plain ? key : quoted(key);
    }

    static String quoted(String text) {
        return '"' + visible(text.replace("\\", "\\\\").replace("\"", "\\\"")) + '"';
    }

    /** Pads the cells into columns. It never wraps or cuts one, so that a key or a token can be copied. */
    static List<String> table(List<List<String>> rows) {
        int[] widths = new int[rows.get(0).size()];
        for (List<String> row : rows) {
            for (int i = 0; i < widths.length; i++) {
                // One very long key should not push every other row off the screen.
                widths[i] = Math.max(widths[i], Math.min(80, width(row.get(i))));
            }
        }
        List<String> lines = new ArrayList<>();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < widths.length; i++) {
                line.append(row.get(i)).append(" ".repeat(Math.max(0, widths[i] - width(row.get(i))) + 2));
            }
            lines.add(line.toString().stripTrailing());
        }
        return lines;
    }

    private static int width(String cell) {
        return visible(cell)
                .codePoints()
                .map(point -> Character.isIdeographic(point) ? 2 : 1)
                .sum();
    }

    private static boolean isVisible(int point) {
        return switch (Character.getType(point)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> false;
            default -> true;
        };
    }
}
