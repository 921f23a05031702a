package dev.holdfast.lock.examples.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The docs' code compiles because it is quoted, line for line, from this module's sources. */
class DocsCodeTest {
    private static final Pattern JAVA_BLOCK = Pattern.compile("(?ms)^ *```java\\h*$(.*?)^ *```");

    @ParameterizedTest
    @ValueSource(strings = {"README.md", "docs/recipes.md", "docs/once.md"})
    void everyJavaBlockStandsInACompiledSource(String page) throws IOException {
        List<List<String>> sources = sources();
        List<String> blocks = JAVA_BLOCK
                .matcher(Files.readString(Path.of("..", page)))
                .results()
                .map(block -> block.group(1))
                .toList();

        assertThat(blocks).as("the java blocks of %s", page).isNotEmpty();
        assertThat(blocks)
                .filteredOn(block -> sources.stream().noneMatch(source -> quotes(block, source)))
                .as("blocks of %s that are in no file under lock-examples/src (see the classes beside this one)", page)
                .isEmpty();
    }

    @Test
    void changedLineOrImportIsNoQuotation() {
        List<String> source = lines("import a.B;\nclass C {\n  one();\n\n  two();\n  three();\n}");

        assertThat(quotes("import a.B;\n\none();\ntwo();", source)).isTrue();
        assertThat(quotes("import a.X;\none();", source)).isFalse();
        assertThat(quotes("one();\nthree();", source)).isFalse();
    }

    private static boolean quotes(String block, List<String> source) {
        List<String> imports =
                lines(block).stream().filter(line -> line.startsWith("import ")).toList();
        List<String> code =
                lines(block).stream().filter(line -> !imports.contains(line)).toList();
        return source.containsAll(imports) && Collections.indexOfSubList(source, code) >= 0;
    }

    private static List<List<String>> sources() throws IOException {
        List<List<String>> sources = new ArrayList<>();
        try (Stream<Path> files = Files.walk(Path.of("src"))) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".java")).toList()) {
                sources.add(lines(Files.readString(file)));
            }
        }
        return sources;
    }

    private static List<String> lines(String text) {
        return text.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
    }
}
