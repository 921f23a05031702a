import dev.holdfast.lock.testkit.servers.MongoServer;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import dev.holdfast.lock.testkit.servers.RedisServer;
import dev.holdfast.lock.testkit.servers.ZooKeeperServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Starts the servers for scripts/check-consumers, and runs each project with its own jars. */
public class Consumers {
    public static void main(String[] arguments) throws Exception {
        List<String> failed = new ArrayList<>();
        try (RedisServer redis = RedisServer.start();
                ZooKeeperServer zooKeeper = ZooKeeperServer.start();
                PostgresServer postgres = PostgresServer.start();
                MongoServer mongo = MongoServer.start();
                Stream<Path> projects = Files.list(Path.of(arguments[0]))) {
            List<String> java = List.of(
                    System.getProperty("java.home") + "/bin/java",
                    "-XX:TieredStopAtLevel=1",
                    "-Dslf4j.internal.verbosity=ERROR",
                    "-Dredis=" + redis.uri(),
                    "-Dzookeeper=" + zooKeeper.connectString(),
                    "-Dmongodb=" + mongo.url(),
                    "-Djdbc.url=" + postgres.url(),
                    "-Djdbc.user=" + postgres.user(),
                    "-Djdbc.password=" + postgres.password());
            for (Path project : projects.filter(it -> Files.exists(it.resolve("programs"))).sorted().toList()) {
                if (!run(java, project)) {
                    failed.add(project.getFileName().toString());
                }
            }
        }
        if (!failed.isEmpty()) {
            System.err.println("These projects failed, or did not end by themselves: " + failed);
        }
        System.exit(failed.isEmpty() ? 0 : 1);
    }

    private static boolean run(List<String> java, Path project) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(java));
        builder.command().addAll(paths(project));
        builder.command().add(project.getFileName().toString());
        builder.command().addAll(Files.readAllLines(project.resolve("programs")));
        Process process = builder.inheritIO().start();
        try {
            return process.waitFor(2, TimeUnit.MINUTES) && process.exitValue() == 0;
        } finally {
            process.destroyForcibly();
        }
    }

    private static List<String> paths(Path project) throws IOException {
        String all = project.resolve("target/classes") + ":" + Files.readString(project.resolve("target/classpath"));
        if (!Files.exists(project.resolve("target/classes/module-info.class"))) {
            return List.of("-cp", all, "check.Main");
        }
        if (!project.endsWith("modular-zookeeper")) {
            return List.of("-p", all, "-m", "check/check.Main");
        }
        // ZooKeeper's own two jars share packages, so its libraries stay on the class path, as Maven leaves them.
        var isModule = Stream.of(all.split(":"))
                .collect(Collectors.partitioningBy(
                        jar -> jar.matches(".*/(classes|(lock|slf4j|jspecify)-[^/]*)"), Collectors.joining(":")));
        return List.of("-p", isModule.get(true), "-cp", isModule.get(false), "-m", "check/check.Main");
    }
}
