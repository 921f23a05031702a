package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The context's lock beans, by name. Asking for their names makes none of them, so a lazy one stays lazy. */
final class ContextLocks {
    private final ConfigurableListableBeanFactory beans;

    ContextLocks(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Includes those of parent contexts. */
    List<String> names() {
        return List.of(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, DistributedLock.class, false, false));
    }

    boolean areSeveral() {
        return names().size() > 1;
    }

    /** Returns the bean that Spring gives to a parameter {@code DistributedLock lock}, if there is one. */
    @Nullable
    String defaultName() {
        List<String> candidates = only(
                names(),
                definition -> definition.isAutowireCandidate()
                        && !(definition instanceof AbstractBeanDefinition known && !known.isDefaultCandidate()));
        for (List<String> chosen : List.of(
                only(candidates, BeanDefinition::isPrimary),
                only(candidates, definition -> !definition.isFallback()),
                candidates,
                candidates.stream().filter("lock"::equals).toList())) {
            if (chosen.size() == 1) {
                return chosen.get(0);
            }
        }
        return null;
    }

    DistributedLock get(String name) {
        return beans.getBean(name, DistributedLock.class);
    }

    boolean isMade(String name) {
        return beans.containsSingleton(name) || !beans.containsLocalBean(name);
    }

    /** Returns the default lock, and the others that have been made. */
    Map<String, DistributedLock> inUse() {
        Map<String, DistributedLock> locks = new LinkedHashMap<>();
        for (String name : names()) {
            if (isMade(name) || name.equals(defaultName())) {
                locks.put(name, get(name));
            }
        }
        return locks;
    }

    private List<String> only(List<String> names, Predicate<BeanDefinition> test) {
        return names.stream().filter(name -> test.test(definition(name))).toList();
    }

    private BeanDefinition definition(String name) {
        try {
            return beans.getMergedBeanDefinition(name);
        } catch (NoSuchBeanDefinitionException registeredAsAnObject) {
            return new RootBeanDefinition();
        }
    }

    /** Holds unless there are several locks and nothing chooses among them. */
    static final class HasDefault implements ConfigurationCondition {
        @Override
        public ConfigurationPhase getConfigurationPhase() {
            return ConfigurationPhase.REGISTER_BEAN;
        }

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            ContextLocks locks = new ContextLocks(Objects.requireNonNull(context.getBeanFactory()));
            return !locks.areSeveral() || locks.defaultName() != null;
        }
    }
}
