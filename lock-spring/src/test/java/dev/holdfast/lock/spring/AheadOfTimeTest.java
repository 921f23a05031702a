package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.redis.RedisBackend;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.GeneratedFiles;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.aot.test.generate.CompilerFiles;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.test.tools.CompileWithForkedClassLoader;
import org.springframework.core.test.tools.TestCompiler;
import org.springframework.javapoet.ClassName;

/** Spring's ahead-of-time processing, on the JVM. No native image is built. */
class AheadOfTimeTest {
    private static final TestPropertyValues SETTINGS =
            TestPropertyValues.of("holdfast.backend=memory", "holdfast.locks.jobs.backend=memory");

    @Configuration(proxyBeanMethods = false)
    @ImportAutoConfiguration(HoldfastAutoConfiguration.class)
    static class Application {
        @Bean
        Accounts accounts() {
            return new Accounts();
        }
    }

    static class Accounts {
        @WithLock(key = "'account:' + #id")
        public long token(long id) {
            return CurrentLock.handle().fencingToken("account:" + id);
        }
    }

    @Test
    @CompileWithForkedClassLoader
    @SuppressWarnings("unchecked")
    void generatedContextLocksAndHasHintsForWhatIsReadOrReflected() throws Exception {
        AnnotationConfigApplicationContext source = new AnnotationConfigApplicationContext();
        SETTINGS.applyTo(source);
        source.register(Application.class);
        InMemoryGeneratedFiles files = new InMemoryGeneratedFiles();
        DefaultGenerationContext generated = generationContext(files);
        ClassName initializer = new ApplicationContextAotGenerator().processAheadOfTime(source, generated);
        generated.writeGeneratedContent();

        TestCompiler.forSystem()
                .withCompilerOptions("-proc:none")
                .with(CompilerFiles.from(files))
                .compile(compiled -> {
                    try (GenericApplicationContext context = new GenericApplicationContext()) {
                        SETTINGS.applyTo(context);
                        compiled.getInstance(ApplicationContextInitializer.class, initializer.reflectionName())
                                .initialize(context);
                        context.refresh();
                        assertThat(context.getBean(Accounts.class).token(7)).isPositive();
                        assertThat(context.getBean("jobs")).isNotSameAs(context.getBean(DistributedLock.class));
                        assertThat(context.getBean("holdfastHealthIndicator")).isNotNull();
                    }
                });

        RuntimeHints hints = generated.getRuntimeHints();
        assertThat(shippedFiles())
                .hasSizeGreaterThan(10)
                .allMatch(file ->
                        RuntimeHintsPredicates.resource().forResource(file).test(hints));
        assertThat(List.<Class<?>>of(
                        RedisBackend.class,
                        JdbcBackend.class,
                        RedisSetup.Server.class,
                        HoldfastProperties.Jdbc.class,
                        ReleasingLockEndpoint.class))
                .allMatch(
                        type -> RuntimeHintsPredicates.reflection().onType(type).test(hints));
    }

    /** Spring 7.1 renamed the type of the first parameter. */
    private static DefaultGenerationContext generationContext(GeneratedFiles files) throws Exception {
        Constructor<?> constructor = Stream.of(DefaultGenerationContext.class.getConstructors())
                .filter(candidate -> candidate.getParameterCount() == 2)
                .findAny()
                .orElseThrow();
        Object names = constructor
                .getParameterTypes()[0]
                .getConstructor(ClassName.class)
                .newInstance(ClassName.get(Application.class));
        return (DefaultGenerationContext) constructor.newInstance(names, files);
    }

    /** Returns every file in the backends' packages that is not a class, whatever its kind. */
    private static List<String> shippedFiles() throws IOException {
        List<String> files = new ArrayList<>();
        for (String backend : List.of("redis", "jdbc", "zookeeper")) {
            String folder = "dev/holdfast/lock/" + backend + '/';
            for (Resource file :
                    new PathMatchingResourcePatternResolver().getResources("classpath*:" + folder + "**/*.*")) {
                String url = file.getURL().toString();
                if (!url.endsWith(".class")) {
                    files.add(url.substring(url.lastIndexOf(folder)));
                }
            }
        }
        return files;
    }
}
