package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spi.LockBackend;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Finds settings that work, but hardly as their author meant. None is repaired: a namespace without its stray space is
 * another namespace, where a new instance would not exclude an old one.
 */
final class Mistakes {
    private static final String LOCK = "holdfast(?:\\.locks\\.[^.]+)?\\.";
    private static final Pattern DURATION = Pattern.compile(LOCK + "(lease|timeout|store-timeout|shutdown-grace)");
    private static final Pattern PLACE = Pattern.compile(LOCK
            + "(namespace|redis\\.(key-prefix|shared-with-spring-integration|shared-with-plain-keys)"
            + "|zookeeper\\.base-path)");
    private static final Pattern STORE = Pattern.compile("holdfast\\.(backend|(redis|zookeeper|jdbc|mongodb)\\..*)");
    private static final Pattern ENGINE = Pattern.compile(
            "holdfast\\.(namespace|application|lease|store-timeout|strict-order|token-offset|start-lazily)");
    /** What Kubernetes sets for a service of that name, and what the test kit reads. */
    private static final Pattern NOT_A_SETTING =
            Pattern.compile("HOLDFAST_(.*_)?(SERVICE_(HOST|PORT.*)|PORT(_\\d+_.*)?)|HOLDFAST_(PROGRAMS|SERVERS)");

    private final HoldfastProperties properties;
    private final List<ConfigurationProperty> typed;
    private final ConfigurableEnvironment environment;
    private final ConfigurableListableBeanFactory beans;
    private final Map<String, String> values = new LinkedHashMap<>();
    private final List<String> warnings = new ArrayList<>();

    Mistakes(
            HoldfastProperties properties,
            List<ConfigurationProperty> typed,
            ConfigurableEnvironment environment,
            ConfigurableListableBeanFactory beans) {
        this.properties = properties;
        this.typed = typed;
        this.environment = environment;
        this.beans = beans;
        var placeholders = new PropertySourcesPlaceholdersResolver(environment);
        typed.forEach(property -> values.put(
                property.getName().toString(), String.valueOf(placeholders.resolvePlaceholders(property.getValue()))));
    }

    List<String> find() {
        values.forEach((name, value) -> {
            if (DURATION.matcher(name).matches()) {
                checkUnit(name, value.strip());
            } else if (PLACE.matcher(name).matches()) {
                checkText(name, value);
            }
        });
        checkVariables();
        checkOwnBeans();
        checkOtherStores(LockSettings.ofDefault(properties, environment));
        properties
                .locks()
                .keySet()
                .forEach(lock -> checkOtherStores(LockSettings.ofNamed(lock, properties, environment)));
        return warnings;
    }

    private void checkUnit(String name, String value) {
        if (value.matches("\\+?0*[1-9]\\d*")) {
            warnings.add("%s is %s with no unit, which means %2$s ms. Write %2$ss for seconds, or %2$sms"
                    .formatted(name, value));
        } else if (value.matches("\\d{3,}[mM]")) {
            warnings.add("%s is %s, which means minutes. Write %2$ss for milliseconds".formatted(name, value));
        }
    }

    private void checkText(String name, String value) {
        String oddity;
        if (value.contains("${")) {
            oddity = "a placeholder that nothing resolved";
        } else if (!value.equals(value.strip())) {
            oddity = "white space at one end";
        } else if (value.matches("\".*\"|'.*'")) {
            oddity = "quotes";
        } else if (value.matches(".*\\s#.*")) {
            oddity = "a comment";
        } else {
            return;
        }
        warnings.add(
                name + " is [" + value + "], with " + oddity + ". It is used as it stands, so this instance excludes"
                        + " only those with the very same text. Stop all instances to change it");
    }

    /** Boot refuses an unknown property in a file, but passes over one in the environment. */
    private void checkVariables() {
        environment.getPropertySources().stream()
                .filter(SystemEnvironmentPropertySource.class::isInstance)
                .flatMap(source -> List.of(((SystemEnvironmentPropertySource) source).getPropertyNames()).stream())
                .filter(variable -> variable.startsWith("HOLDFAST_")
                        && !NOT_A_SETTING.matcher(variable).matches()
                        && typed.stream().noneMatch(property -> reads(property, variable)))
                .forEach(variable ->
                        warnings.add("The environment variable " + variable + " names no setting of Holdfast"));
    }

    private static boolean reads(ConfigurationProperty property, String variable) {
        return letters(property.getName().toString()).equals(letters(variable))
                || letters(property.getValue().toString()).contains(letters(variable));
    }

    private static String letters(String text) {
        return text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
    }

    /** A bean that was meant as a second lock takes the first one's place, and with it every annotation. */
    private void checkOwnBeans() {
        if (isForTests(properties)) {
            return;
        }
        boolean ownLock = !isStarters(LockConfiguration.LOCK_BEAN);
        if (!ownLock && isStarters(LockConfiguration.BACKEND_BEAN)) {
            return;
        }
        List<String> unused = values.keySet().stream()
                .filter(name -> STORE.matcher(name).matches()
                        || (ownLock && ENGINE.matcher(name).matches()))
                .toList();
        if (!unused.isEmpty()) {
            Class<?> type = ownLock ? DistributedLock.class : LockBackend.class;
            warnings.add("The application's own " + type.getSimpleName() + " among "
                    + List.of(beans.getBeanNamesForType(type, false, false)) + " replaces the starter's, also for"
                    + " @WithLock, so the starter does not use " + unused + ". For a second lock beside the starter's,"
                    + " use holdfast.locks.<name> or @Bean(defaultCandidate = false)");
        }
    }

    private boolean isStarters(String bean) {
        return beans.containsBeanDefinition(bean)
                && LockConfiguration.class
                        .getName()
                        .equals(beans.getBeanDefinition(bean).getFactoryBeanName());
    }

    private void checkOtherStores(LockSettings settings) {
        List<Backend> present = Backend.present(beans.getBeanClassLoader());
        Backend asked = settings.values().backend();
        if (isForTests(settings.values()) || isForTests(properties) || (asked == null && present.size() != 1)) {
            return;
        }
        Backend used = asked != null ? asked : present.get(0);
        for (Backend other : Backend.STORES) {
            String group = settings.name(other + ".").toLowerCase(Locale.ROOT);
            if (other != used && values.keySet().stream().anyMatch(name -> name.startsWith(group))) {
                warnings.add(group + "* is set but not used, since " + settings.name("backend") + " is " + used);
            }
        }
    }

    private static boolean isForTests(HoldfastProperties lock) {
        return lock.backend() == Backend.MEMORY || lock.backend() == Backend.FAKE;
    }
}
