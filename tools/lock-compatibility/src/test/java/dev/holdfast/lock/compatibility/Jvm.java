package dev.holdfast.lock.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.testkit.Child;
import java.io.File;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A JVM that runs a {@link Member}. Any thread may ask it, and one reader matches the answers to their ids. */
final class Jvm implements AutoCloseable {
    private final Child child;
    private final PrintWriter requests;
    private final AtomicLong ids = new AtomicLong();
    private final Map<String, CompletableFuture<String>> unanswered = new ConcurrentHashMap<>();

    private Jvm(String classPath) {
        child = Child.start(new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                        "-cp",
                        classPath,
                        Member.class.getName())
                .redirectError(ProcessBuilder.Redirect.INHERIT));
        requests = new PrintWriter(child.process().outputWriter(UTF_8), true);
        Thread reader = new Thread(this::read, "member-answers");
        reader.setDaemon(true);
        reader.start();
    }

    static Jvm today() {
        return new Jvm(System.getProperty("java.class.path"));
    }

    static Jvm firstRelease() {
        Path jars = FirstRelease.directory();
        Path member = Path.of(URI.create(
                Member.class.getProtectionDomain().getCodeSource().getLocation().toString()));
        Jvm jvm = new Jvm(member + File.pathSeparator + jars + File.separator + '*');
        assertThat(Path.of(URI.create(jvm.ask("origin").join()))).startsWith(jars);
        return jvm;
    }

    Client open(Store store, String application) {
        return open(store.kind, application, Duration.ofSeconds(30), store.login());
    }

    /** Opens a client, with {@code strictOrder()} if its application's name ends in {@code strict}. */
    Client open(String kind, String application, Duration lease, List<String> login) {
        return new Client(
                this,
                ask("open", kind, application, lease, login.get(0), login.get(1), login.get(2))
                        .join());
    }

    CompletableFuture<String> ask(Object... words) {
        String id = Long.toString(ids.incrementAndGet());
        CompletableFuture<String> answer = new CompletableFuture<>();
        unanswered.put(id, answer);
        requests.println(id + '\t' + Stream.of(words).map(Object::toString).collect(Collectors.joining("\t")));
        return answer.orTimeout(2, TimeUnit.MINUTES);
    }

    /** Kills it, so that it releases nothing. */
    @Override
    public void close() {
        child.kill();
    }

    private void read() {
        child.process().inputReader(UTF_8).lines().forEach(line -> {
            String[] words = line.split("\t", 3);
            CompletableFuture<String> answer = unanswered.remove(words[0]);
            if (words[1].equals("ok")) {
                answer.complete(words[2]);
            } else {
                answer.completeExceptionally(new IllegalStateException(words[2]));
            }
        });
        unanswered.values().forEach(answer -> answer.completeExceptionally(new IllegalStateException("The JVM ended")));
    }
}
