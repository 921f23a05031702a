package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.spi.RefusedException;
import java.lang.reflect.Method;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.util.function.SingletonSupplier;

/** One {@link OncePerTick} that has been parsed, with its method's schedule and scheduler. */
final class TickedMethod {
    final String name;
    final String method;
    final int attempts;

    private final ConfigurableListableBeanFactory beans;
    private final Schedule schedule;
    private final String scheduler;
    private final Supplier<ScheduledJob> job;

    /** Throws {@link IllegalArgumentException} for whatever can be known to be wrong without the lock. */
    TickedMethod(OncePerTick annotation, Method method, ConfigurableListableBeanFactory beans, LockBeans locks) {
        EmbeddedValueResolver values = new EmbeddedValueResolver(beans);
        UnaryOperator<String> resolve = text -> Objects.requireNonNullElse(values.resolveStringValue(text), "");
        Set<Scheduled> schedules =
                AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class, Schedules.class);
        this.name = resolve.apply(annotation.name());
        this.method = method.getDeclaringClass().getName() + '.' + method.getName();
        this.attempts = annotation.attempts();
        this.beans = beans;
        this.schedule = Schedule.of(schedules, resolve);
        this.scheduler = resolve.apply(schedules.iterator().next().scheduler());
        if (method.getReturnType() != void.class) {
            throw new IllegalArgumentException("it must return void, and have ended by then");
        }
        Duration limit = LockTerms.duration("holdAtMost", resolve.apply(annotation.holdAtMost()));
        String lock = resolve.apply(annotation.lock()).strip();
        this.job = SingletonSupplier.of(() -> jobOn(locks.template(lock).lock(), limit));
    }

    /** Throws {@link IllegalArgumentException} or {@link UnsupportedOperationException} if its lock cannot serve it. */
    ScheduledJob job() {
        return job.get();
    }

    Schedule.Tick tick() {
        Schedule.Tick tick = schedule.tickAt(ZonedDateTime.now(clock()));
        if (tick == null) {
            throw new IllegalStateException(
                    "@OncePerTick on " + method + ": its schedule is off, or has had no tick yet");
        }
        return tick;
    }

    Clock clock() {
        TaskScheduler found = scheduler();
        return found == null ? Clock.system(ZoneId.systemDefault()) : found.getClock();
    }

    /** Returns the bean that Spring would choose, if there is one. */
    @Nullable
    TaskScheduler scheduler() {
        if (!scheduler.isEmpty() && !beans.getBeansOfType(TaskScheduler.class).isEmpty()) {
            return BeanFactoryAnnotationUtils.qualifiedBeansOfType(beans, TaskScheduler.class, scheduler)
                    .values()
                    .stream()
                    .findFirst()
                    .orElse(null);
        }
        TaskScheduler only = beans.getBeanProvider(TaskScheduler.class).getIfUnique();
        return only != null ? only : beans.getBeansOfType(TaskScheduler.class).get("taskScheduler");
    }

    @Nullable
    ClassLoader classLoader() {
        return beans.getBeanClassLoader();
    }

    private ScheduledJob jobOn(DistributedLock lock, @Nullable Duration limit) {
        ScheduledJob plain = ScheduledJob.of(lock, name).attempts(attempts);
        try {
            lock.memo("holdfast:health");
        } catch (LockStoreException e) {
            if (e.getCause() instanceof RefusedException) { // an outage is the first tick's to report
                throw new IllegalArgumentException(e.getMessage(), e);
            }
        }
        return limit == null ? plain : plain.holdAtMost(limit);
    }
}
