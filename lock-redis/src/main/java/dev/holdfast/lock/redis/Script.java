package dev.holdfast.lock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * A Lua script that runs a batch of requests.
 *
 * @param settings the arguments that come before those of the requests
 */
record Script(String source, String digest, List<String> settings) {

    static Script of(String source, String... settings) {
        return new Script(source, Base16.digest(source.getBytes(UTF_8)), List.of(settings));
    }

    /** Returns the same script with other settings. */
    Script with(String... settings) {
        return new Script(source, digest, List.of(settings));
    }

    /** Reads Lua files of this package, one after another. */
    static String read(String... names) {
        return Arrays.stream(names).map(Script::readOne).collect(joining("\n"));
    }

    /** Returns the command that runs {@code requests}, with the source for a server that may not have it. */
    List<String> command(List<Request> requests, boolean withSource) {
        int keys = requests.size() * requests.get(0).keys().size();
        List<String> command = new ArrayList<>(3 + keys + settings.size() + requests.size());
        command.add(withSource ? "EVAL" : "EVALSHA");
        command.add(withSource ? source : digest);
        command.add(Integer.toString(keys));
        requests.forEach(request -> request.keys().forEach(command::add));
        command.addAll(settings);
        requests.forEach(request -> command.add(request.argument()));
        return command;
    }

    private static String readOne(String name) {
        try (InputStream file = Objects.requireNonNull(Script.class.getResourceAsStream(name + ".lua"), name)) {
            return new String(file.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
