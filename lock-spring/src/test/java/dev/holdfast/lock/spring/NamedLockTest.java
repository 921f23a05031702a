package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** Which lock bean an annotation takes its key on. */
@ExtendWith(OutputCaptureExtension.class)
class NamedLockTest {

    static class Requests {
        @WithLock(key = "'k'")
        public <T> T run(Supplier<T> work) {
            return work.get();
        }
    }

    static class Jobs {
        @WithLock(key = "'k'", lock = "jobs")
        public <T> T run(Supplier<T> work) {
            return work.get();
        }
    }

    static class SecondLock {
        @Bean(defaultCandidate = false)
        DistributedLock jobs() {
            return DistributedLock.inMemory();
        }
    }

    static class PrimaryLock {
        @Bean
        DistributedLock distributedLock() {
            return DistributedLock.inMemory();
        }

        @Bean
        @Primary
        DistributedLock jobs() {
            return DistributedLock.inMemory();
        }
    }

    private static Supplier<List<String>> holders(ApplicationContext context) {
        return () -> context.getBeansOfType(DistributedLock.class).entrySet().stream()
                .filter(lock -> Contexts.heldKeys(lock.getValue()).contains("k"))
                .map(lock -> lock.getKey())
                .toList();
    }

    @Test
    void eachAnnotationUsesItsOwnLockWhetherThatIsSettingsOrABean(CapturedOutput output) {
        for (var runner : List.of(
                Contexts.inMemory().withPropertyValues("holdfast.locks.jobs.backend=memory"),
                Contexts.inMemory().withUserConfiguration(SecondLock.class))) {
            runner.withUserConfiguration(Requests.class, Jobs.class).run(context -> {
                Requests requests = context.getBean(Requests.class);
                Jobs jobs = context.getBean(Jobs.class);
                assertThat(requests.run(holders(context))).containsExactly("distributedLock");
                assertThat(jobs.run(holders(context))).containsExactly("jobs");
                assertThat(requests.run(() -> jobs.run(holders(context))))
                        .containsExactlyInAnyOrder("distributedLock", "jobs");
                assertThat(holders(context).get()).isEmpty();
            });
        }
        assertThat(output.getErr()).doesNotContain("WARN");
    }

    @Test
    void unknownNameFailsStartUpWithTheNamesThatExist() {
        Contexts.inMemory()
                .withPropertyValues("holdfast.locks.job.backend=memory")
                .withUserConfiguration(Jobs.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasStackTraceContaining(
                                "lock is \"jobs\", but the DistributedLock beans are [distributedLock, job]"));
    }

    @Test
    void secondBeanThatWouldTakeTheOtherAnnotationsFailsStartUpInEitherOrder() {
        for (List<Class<?>> order :
                List.of(List.<Class<?>>of(Requests.class, Jobs.class), List.<Class<?>>of(Jobs.class, Requests.class))) {
            Contexts.inMemory()
                    .withBean("jobs", DistributedLock.class, DistributedLock::inMemory)
                    .withUserConfiguration(order.toArray(Class<?>[]::new))
                    .run(context -> assertThat(context)
                            .getFailure()
                            .hasStackTraceContaining("replaces the starter's lock")
                            .hasStackTraceContaining("defaultCandidate = false"));
        }
    }

    @Test
    void beanThatTakesOverAnnotationsWithNoNameIsWarnedOf(CapturedOutput output) {
        Contexts.inMemory()
                .withBean("jobs", DistributedLock.class, DistributedLock::inMemory)
                .withUserConfiguration(Requests.class)
                .run(context -> assertThat(context.getBean(Requests.class).run(holders(context)))
                        .containsExactly("jobs"));
        assertThat(output.getErr()).containsOnlyOnce("annotations that name no lock use the bean \"jobs\"");

        Contexts.inMemory()
                .withUserConfiguration(PrimaryLock.class, Requests.class)
                .run(context -> assertThat(context.getBean(Requests.class).run(holders(context)))
                        .containsExactly("jobs"));
        assertThat(output.getErr()).containsOnlyOnce("annotations that name no lock use the @Primary bean \"jobs\"");
    }
}
