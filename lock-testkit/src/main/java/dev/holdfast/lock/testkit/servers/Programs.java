package dev.holdfast.lock.testkit.servers;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.Stream;

/** Finds the programs of servers on this machine. */
public final class Programs {

    private Programs() {}

    /**
     * Returns the path of the first of {@code names} in the first directory that has one.
     *
     * @throws IllegalStateException if there is none, naming the Debian package to install
     */
    public static String find(String debianPackage, String... names) {
        return findElsewhere("install Debian's package " + debianPackage + ", as scripts/test does", names);
    }

    /** Is {@link #find} for a program that Debian may not have. */
    static String findElsewhere(String advice, String... names) {
        Stream<Path> directories = Stream.of(
                        listed("HOLDFAST_PROGRAMS"), listed("PATH"), Stream.of(Path.of("/usr/sbin")), postgres())
                .flatMap(stream -> stream);
        return first(directories, advice, names);
    }

    /** Looks only in {@code HOLDFAST_PROGRAMS}, for a program whose name another product has taken on Debian. */
    static String findListed(String name) {
        return first(
                listed("HOLDFAST_PROGRAMS"),
                "name its directory in HOLDFAST_PROGRAMS, as scripts/test --matrix does",
                name);
    }

    private static String first(Stream<Path> directories, String advice, String... names) {
        return directories
                .flatMap(directory -> Arrays.stream(names).map(directory::resolve))
                .filter(Files::isExecutable)
                .map(Path::toString)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(names[0] + " was not found: " + advice));
    }

    private static Stream<Path> listed(String variable) {
        return Arrays.stream(System.getenv().getOrDefault(variable, "").split(File.pathSeparator, -1))
                .filter(directory -> !directory.isEmpty())
                .map(Path::of);
    }

    private static Stream<Path> postgres() {
        return Stream.ofNullable(new File("/usr/lib/postgresql").listFiles())
                .flatMap(Arrays::stream)
                .sorted(Comparator.reverseOrder())
                .map(version -> version.toPath().resolve("bin"));
    }
}
