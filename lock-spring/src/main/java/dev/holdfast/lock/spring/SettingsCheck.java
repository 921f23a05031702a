package dev.holdfast.lock.spring;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.BoundPropertiesTrackingBindHandler;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;

/** Refuses the settings that cannot be right and warns of the doubtful ones, before any bean is made. */
final class SettingsCheck implements BeanFactoryPostProcessor {
    private static final Logger LOG = LoggerFactory.getLogger(SettingsCheck.class);

    private final ConfigurableEnvironment environment;

    SettingsCheck(ConfigurableEnvironment environment) {
        this.environment = environment;
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        List<ConfigurationProperty> typed = new ArrayList<>();
        HoldfastProperties properties = bindStrictly(environment, typed);
        notNegative("timeout", properties.timeout());
        notNegative("shutdown-grace", properties.shutdownGrace());
        for (ConfigurationProperty property : typed) {
            String name = property.getName().toString();
            if (name.matches("holdfast\\.locks\\.[^.]+\\.(timeout|shutdown-grace|endpoint\\..*|locks\\..*)")) {
                throw new IllegalStateException(name + " cannot be set for one lock. Set it directly under holdfast");
            }
        }
        new Mistakes(properties, typed, environment, beans).find().forEach(warning -> LOG.warn("{}", warning));
    }

    /** Binds the settings, and adds each property that it read to {@code typed}. */
    @SuppressWarnings("UnusedException") // Boot's report of these two quotes the value, which may be a password
    static HoldfastProperties bindStrictly(Environment environment, List<ConfigurationProperty> typed) {
        BindHandler strict = new NoUnboundElementsBindHandler(
                new BoundPropertiesTrackingBindHandler(typed::add), new UnboundElementsSourceFilter());
        try {
            return Binder.get(environment)
                    .bindOrCreate("holdfast", Bindable.of(HoldfastProperties.class), new SpacedDurations(strict));
        } catch (BindException e) {
            if (e.getCause() instanceof UnboundConfigurationPropertiesException unknown) {
                throw new IllegalStateException("Holdfast has no such settings: "
                        + unknown.getUnboundProperties().stream()
                                .map(ConfigurationProperty::getName)
                                .toList());
            }
            if (e.getTarget().getType().toClass().isRecord()) {
                throw new IllegalStateException(e.getName() + " is a group of settings, and takes no value itself");
            }
            throw e;
        }
    }

    private static void notNegative(String name, Duration value) {
        if (value.isNegative()) {
            throw new IllegalArgumentException("holdfast." + name + " is " + value + ", but must be at least 0");
        }
    }
}
