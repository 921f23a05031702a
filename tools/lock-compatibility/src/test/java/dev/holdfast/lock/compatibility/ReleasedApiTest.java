package dev.holdfast.lock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.spring.WithLock;
import dev.holdfast.lock.testkit.contract.LockContract;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import dev.holdfast.lock.zookeeper.ZooKeeperBackend;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.filter.JavaDocLikeClassFilter;
import japicmp.filter.JavadocLikePackageFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiHasAccessModifier;
import japicmp.model.JApiMethod;
import japicmp.util.ModifierHelper;
import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import javassist.CtClass;
import javassist.Modifier;
import javassist.NotFoundException;
import javassist.bytecode.AnnotationDefaultAttribute;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever compiled or linked against a module of the first release still does, as far as japicmp can tell. */
class ReleasedApiTest {
    @TempDir
    Path temporary;

    /** Each released module, and a class from each of today's jars that its users get. */
    static Stream<Arguments> modules() {
        return Stream.of(
                Arguments.of("lock-api", List.of(DistributedLock.class)),
                Arguments.of("lock-redis", List.of(RedisBackend.class)),
                Arguments.of("lock-zookeeper", List.of(ZooKeeperBackend.class)),
                Arguments.of("lock-jdbc", List.of(JdbcBackend.class)),
                Arguments.of("lock-spring", List.of(WithLock.class)),
                Arguments.of("lock-testkit", List.of(LockContract.class, FakeLockStore.class)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("modules")
    void releasedApiIsKept(String module, List<Class<?>> successors) throws URISyntaxException {
        File released =
                FirstRelease.directory().resolve(module + "-0.1.0-SNAPSHOT.jar").toFile();
        List<JApiCmpArchive> today = new ArrayList<>();
        for (Class<?> successor : successors) {
            today.add(new JApiCmpArchive(jarOf(successor), "today"));
        }

        List<JApiClass> types =
                new JarArchiveComparator(options()).compare(List.of(new JApiCmpArchive(released, "released")), today);

        assertThat(types)
                .as("the types that were compared")
                .anyMatch(type -> type.getOldClass().isPresent());
        assertThat(types.stream()
                        .filter(type -> type.getOldClass()
                                .filter(ReleasedApiTest::isReachable)
                                .isPresent())
                        .flatMap(ReleasedApiTest::breaks))
                .as("breaks of %s's released API", module)
                .isEmpty();
    }

    private static JarArchiveComparatorOptions options() {
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        for (String internal : List.of("dev.holdfast.lock.engine", "dev.holdfast.lock.memory")) {
            options.getFilters().getExcludes().add(new JavadocLikePackageFilter(internal, false));
        }
        options.getFilters().getExcludes().add(new JavaDocLikeClassFilter("module-info"));
        options.getClassPathEntries()
                .addAll(List.of(System.getProperty("java.class.path").split(File.pathSeparator)));
        return options;
    }

    /** A type in a package-private interface is public by default, yet no user can name it. */
    private static boolean isReachable(CtClass type) {
        try {
            CtClass outer = type.getDeclaringClass();
            return (type.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
                    && (outer == null || isReachable(outer));
        } catch (NotFoundException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Stream<String> breaks(JApiClass type) {
        String name = type.getFullyQualifiedName();
        return Stream.of(
                        Stream.of(type).flatMap(it -> breaks(name, it)),
                        breaks(name + "'s superclass", type.getSuperclass()),
                        type.getInterfaces().stream()
                                .flatMap(it -> breaks(name + " as " + it.getFullyQualifiedName(), it)),
                        visible(type.getConstructors()).flatMap(it -> breaks(name + "'s constructor", it)),
                        visible(type.getFields()).flatMap(it -> breaks(name + '.' + it.getName(), it)),
                        visible(type.getMethods())
                                .filter(it -> !isNewOptionalAttribute(it))
                                .flatMap(it -> breaks(name + '.' + it.getName() + "()", it)))
                .flatMap(stream -> stream);
    }

    private static Stream<String> breaks(String name, JApiCompatibility element) {
        return element.getCompatibilityChanges().stream()
                .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
                .map(change -> name + ": " + change.getType());
    }

    /** The comparator also judges package-private members, and leaves it to its reports to drop them. */
    private static <T extends JApiHasAccessModifier> Stream<T> visible(List<T> members) {
        return members.stream().filter(it -> ModifierHelper.matchesModifierLevel(it, AccessModifier.PROTECTED));
    }

    /** To japicmp, an annotation's new attribute is an abstract method, even if it has a default. */
    private static boolean isNewOptionalAttribute(JApiMethod method) {
        return method.getOldMethod().isEmpty()
                && method.getNewMethod().orElseThrow().getMethodInfo2().getAttribute(AnnotationDefaultAttribute.tag)
                        != null;
    }

    /** Returns the jar that a class came from. Before Maven's package phase there is none, so it makes one. */
    private File jarOf(Class<?> type) throws URISyntaxException {
        Path source =
                Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
        if (!Files.isDirectory(source)) {
            return source.toFile();
        }
        Path jar = temporary.resolve(type.getSimpleName() + ".jar");
        int status = ToolProvider.findFirst("jar")
                .orElseThrow()
                .run(System.out, System.err, "-cf", jar.toString(), "-C", source.toString(), "dev");
        assertThat(status).as("the exit status of jar").isZero();
        return jar.toFile();
    }
}
