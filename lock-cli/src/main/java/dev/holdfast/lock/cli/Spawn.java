package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Starts the user's command on this process's streams, with its arguments byte for byte.
 *
 * <p>{@link ProcessBuilder} encodes arguments by the locale, so under cron's it would turn a file's name into question
 * marks. Only then does this call the constructor behind it, which takes bytes. A JVM without that one refuses the command.
 */
final class Spawn {
    private final Invocation invocation;
    private final List<String> words;
    private final List<byte[]> bytes;
    private final @Nullable Constructor<?> fromBytes;

    /** The command is the last {@code length} arguments. */
    Spawn(Invocation invocation, int length) {
        this.invocation = invocation;
        this.bytes = invocation.lastArguments(length);
        this.words = bytes.stream().map(word -> new String(word, UTF_8)).toList();
        this.fromBytes = bytes.stream().allMatch(Spawn::survivesEncoding) ? null : constructor();
    }

    /** Starts it with some more variables, in ASCII. */
    @SuppressWarnings("UnusedException")
    Process start(Map<String, String> variables) {
        try {
            if (fromBytes != null) {
                return startFromBytes(fromBytes, variables);
            }
            ProcessBuilder builder = new ProcessBuilder(words).inheritIO();
            builder.environment().putAll(variables);
            return builder.start();
        } catch (IOException | ReflectiveOperationException e) {
            String why = String.valueOf((e.getCause() == null ? e : e.getCause()).getMessage());
            String program = Text.quoted(words.get(0));
            throw why.matches("(?s).*error(=|: )2\\b.*")
                    ? new Exit(Status.NOT_FOUND, "The command " + program + " was not found")
                    : new Exit(Status.NOT_EXECUTABLE, "The command " + program + " cannot be run: " + why.strip());
        }
    }

    private Process startFromBytes(Constructor<?> constructor, Map<String, String> variables)
            throws InvocationTargetException, InstantiationException, IllegalAccessException {
        List<byte[]> environment = new ArrayList<>(invocation.environment());
        environment.removeIf(entry -> variables.containsKey(new String(entry, ISO_8859_1).split("=", 2)[0]));
        variables.forEach((name, value) -> environment.add((name + '=' + value).getBytes(UTF_8)));
        int[] ownStreams = {0, 1, 2};
        return (Process) constructor.newInstance(
                block(bytes.subList(0, 1)),
                block(bytes.subList(1, bytes.size())),
                bytes.size() - 1,
                block(environment),
                environment.size(),
                null,
                ownStreams,
                false,
                false);
    }

    private static byte[] block(List<byte[]> strings) {
        ByteArrayOutputStream block = new ByteArrayOutputStream();
        for (byte[] string : strings) {
            block.writeBytes(string);
            block.write(0);
        }
        return block.toByteArray();
    }

    /** Which of the two charsets is used depends on the JDK. */
    private static boolean survivesEncoding(byte[] word) {
        return Stream.of(Charset.defaultCharset(), Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8")))
                .allMatch(charset -> Arrays.equals(new String(word, UTF_8).getBytes(charset), word));
    }

    @SuppressWarnings("UnusedException")
    private Constructor<?> constructor() {
        Exit refusal = Exit.badInput(
                "This JVM cannot pass the command's arguments on unchanged. Give them in UTF-8, and set LC_ALL=C.UTF-8");
        if (invocation.environment().isEmpty() && !System.getenv().isEmpty()) {
            throw refusal;
        }
        try {
            Constructor<?> constructor = Class.forName("java.lang.ProcessImpl")
                    .getDeclaredConstructor(
                            byte[].class,
                            byte[].class,
                            int.class,
                            byte[].class,
                            int.class,
                            byte[].class,
                            int[].class,
                            boolean.class,
                            boolean.class);
            constructor.setAccessible(true);
            return constructor;
        } catch (ReflectiveOperationException | InaccessibleObjectException e) {
            throw refusal;
        }
    }
}
