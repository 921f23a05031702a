package dev.holdfast.lock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.cli.Shell.Result;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs a copy of scripts/holdfast in a checkout that is built already, on a java that prints its variables. */
class LauncherTest {
    @Test
    void leavesTheCallersVariablesAlone(@TempDir Path directory) {
        String script = Path.of("../scripts/holdfast").toAbsolutePath().toString();
        try (Shell shell = new Shell(directory, Map.of("SCRIPT", script))) {
            Result result = shell.run("""
                    mkdir -p scripts .build/holdfast jdk/bin && cp "$SCRIPT" scripts && touch pom.xml
                    for m in api redis zookeeper jdbc mongodb cli; do mkdir -p lock-$m/src/main; touch lock-$m/pom.xml; done
                    touch .build/holdfast/holdfast.jar
                    printf '#!/bin/sh\\nexec env\\n' >jdk/bin/java && chmod +x jdk/bin/java
                    root=/srv home=/h java=j SHELLOPTS=hashall JAVA_HOME=jdk scripts/holdfast
                    """);

            assertThat(result.out().lines()).as(result.err()).contains("root=/srv", "home=/h", "java=j");
            assertThat(result.out()).doesNotContain("errexit", "nounset", "pipefail");
        }
    }
}
