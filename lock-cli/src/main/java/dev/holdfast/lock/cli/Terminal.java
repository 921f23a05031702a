package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.gson.JsonObject;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.List;

/** The only way out for text: in UTF-8, with no control character of anybody else's, and with no password in a message. */
final class Terminal {
    private static final String HOME_AND_NO_WRAP = "\033[H\033[?7l";
    private static final String CLEAR_LINE = "\033[2K";
    private static final String CLEAR_REST_AND_WRAP = "\033[J\033[?7h";

    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final PrintStream err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    private final Secrets secrets;

    Terminal(Secrets secrets) {
        this.secrets = secrets;
    }

    void print(List<String> lines) {
        write(lines.stream().map(line -> Text.visible(line) + '\n').collect(joining()));
    }

    /** Prints one line. What {@link Text#visible} escapes can stand only in a JSON string, and means the same there. */
    void print(JsonObject json) {
        print(List.of(json.toString()));
    }

    /** Replaces what is on the screen, and leaves the terminal in its usual mode. */
    void redraw(List<String> lines) {
        write(lines.stream()
                .map(line -> CLEAR_LINE + Text.visible(line) + '\n')
                .collect(joining("", HOME_AND_NO_WRAP, CLEAR_REST_AND_WRAP)));
    }

    /** Writes one line to standard error, if the message is not empty. It never fails. */
    void note(String message) {
        if (!message.isEmpty()) {
            err.print("holdfast: " + Text.visible(inOneLine(message)) + '\n');
        }
    }

    /** Returns a message from a library without its passwords and line breaks. */
    String inOneLine(String message) {
        return secrets.hide(message).strip().replaceAll("\\s*\\n\\s*", " ");
    }

    @SuppressWarnings("UnusedException")
    private void write(String text) {
        try {
            out.write(text.getBytes(UTF_8));
        } catch (IOException e) {
            throw String.valueOf(e.getMessage()).contains("pipe")
                    ? new Exit(Status.CLOSED_PIPE, "")
                    : new Exit(Status.UNEXPECTED, "The output cannot be written: " + e.getMessage());
        }
    }
}
