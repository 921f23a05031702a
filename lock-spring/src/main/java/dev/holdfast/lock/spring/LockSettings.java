package dev.holdfast.lock.spring;

import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.env.Environment;

/** The settings of one lock, with the prefix under which the user wrote them, so that a message can name the property. */
record LockSettings(String prefix, HoldfastProperties values, Environment environment) {

    static LockSettings ofDefault(HoldfastProperties properties, Environment environment) {
        return new LockSettings("holdfast", properties, environment);
    }

    static LockSettings ofNamed(String lock, HoldfastProperties properties, Environment environment) {
        return new LockSettings(
                "holdfast.locks." + lock,
                Objects.requireNonNull(properties.locks().get(lock), () -> "holdfast.locks." + lock + " is not set"),
                environment);
    }

    boolean isDefault() {
        return prefix.equals("holdfast");
    }

    String name(String setting) {
        return prefix + '.' + setting;
    }

    /** Returns the setting's text as it is at this moment, which is how a password rotates. */
    @Nullable
    String current(String setting) {
        return Binder.get(environment)
                .bind(ConfigurationPropertyName.adapt(name(setting), '.').toString(), String.class)
                .orElse(null);
    }

    /** Hands a value that is set to a builder. */
    <T> void apply(String setting, @Nullable T value, Consumer<T> setter) {
        if (value != null) {
            checked(setting, () -> {
                setter.accept(value);
                return value;
            });
        }
    }

    /** Puts the property's name before a builder's refusal of its value. */
    <T> T checked(String setting, Supplier<T> use) {
        return naming(name(setting), use);
    }

    static <T> T naming(String property, Supplier<T> use) {
        try {
            return use.get();
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new IllegalArgumentException(property + " cannot be used: " + e.getMessage(), e);
        }
    }

    @Override
    public String toString() {
        return prefix;
    }
}
