package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Finds the lock that an annotation means.
 *
 * <p>A lock bean of the application's replaces the starter's. So one that was added for a few methods would take all the
 * others to its store, where the instances that are still running do not look. Unless its name or {@code @Primary} says
 * that it is meant for them all, that is a warning, and an error once an annotation names it.
 */
final class LockBeans {
    private static final Set<String> DEFAULT_NAMES = Set.of("distributedLock", "lock");
    private static final String CURE = "If it is a second lock, declare it with @Bean(defaultCandidate = false), which"
            + " keeps the starter's. If it is meant for all, make it @Primary";

    private final ConfigurableListableBeanFactory beans;
    private final Warnings warnings = new Warnings("@WithLock");
    private final Map<String, LockTemplate> named = new ConcurrentHashMap<>();
    /** The bean that annotations with no {@code lock} use, if they may not be meant to. */
    private volatile @Nullable String doubtful;

    LockBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    static List<String> names(ListableBeanFactory beans) {
        return List.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, DistributedLock.class));
    }

    /** Returns nothing for a lock that is no bean. */
    static String nameOf(DistributedLock lock, ListableBeanFactory beans) {
        return names(beans).stream()
                .filter(name ->
                        !(beans instanceof ConfigurableListableBeanFactory all) || new ContextLocks(all).isMade(name))
                .filter(name -> beans.getBean(name).equals(lock))
                .findFirst()
                .orElse("");
    }

    /** Returns the template of the lock bean {@code name}, or the default one for no name. */
    LockTemplate template(String name) {
        LockTemplate template = name.isEmpty() ? byDefault() : byName(name);
        String moved = doubtful;
        if (moved != null && named.containsKey(moved)) {
            throw new IllegalArgumentException("one annotation names the lock \"" + moved + "\", and another that names"
                    + " none would use it too, since that bean replaces the starter's lock. " + CURE);
        }
        return template;
    }

    private LockTemplate byName(String name) {
        if (!beans.containsBean(name) || !beans.isTypeMatch(name, DistributedLock.class)) {
            throw new IllegalArgumentException(
                    "lock is \"" + name + "\", but the DistributedLock beans are " + names(beans));
        }
        DistributedLock lock = beans.getBean(name, DistributedLock.class);
        return named.computeIfAbsent(nameOf(lock, beans), same -> LockTemplate.forBean(lock, beans));
    }

    private LockTemplate byDefault() {
        LockTemplate template = beans.getBeanProvider(LockTemplate.class).getIfUnique();
        if (template == null) {
            throw new IllegalArgumentException("it names no lock, and there is no single LockTemplate bean to take one"
                    + " from. The DistributedLock beans are " + names(beans) + ". Name one with lock = \"...\", or make"
                    + " one @Primary");
        }
        String name = nameOf(template.lock(), beans);
        if (beans.containsBeanDefinition(name) && !DEFAULT_NAMES.contains(name)) {
            if (!beans.getMergedBeanDefinition(name).isPrimary()) {
                doubtful = name;
                warnings.warn("annotations that name no lock use the bean \"" + name + "\", which replaces the"
                        + " starter's lock. " + CURE);
            } else if (names(beans).stream().anyMatch(DEFAULT_NAMES::contains)) {
                warnings.warn("annotations that name no lock use the @Primary bean \"" + name + "\", of " + names(beans)
                        + ". Instances that use another of these for them are not excluded. Name the lock in each");
            }
        }
        return template;
    }
}
