package check;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spring.WithLock;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;

@EnableAutoConfiguration
public class OnSpring implements Runnable {
    public static class Job {
        @WithLock(key = "'job'")
        public int holders(DistributedLock lock) {
            return lock.inspect("job").holders().size();
        }
    }

    @Bean
    Job job() {
        return new Job();
    }

    @Override
    public void run() {
        try (var context = SpringApplication.run(
                OnSpring.class, "--holdfast.backend=memory", "--spring.main.banner-mode=off", "--logging.level.root=error")) {
            if (context.getBean(Job.class).holders(context.getBean(DistributedLock.class)) != 1) {
                throw new AssertionError("the method ran without its lock");
            }
        }
    }
}
