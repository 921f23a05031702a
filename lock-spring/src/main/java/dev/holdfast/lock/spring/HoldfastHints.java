package dev.holdfast.lock.spring;

import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_METHODS;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.aot.hint.annotation.ReflectiveRuntimeHintsRegistrar;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.util.ClassUtils;

/** Tells a native image what Holdfast reads as a resource or reaches by reflection. */
final class HoldfastHints implements RuntimeHintsRegistrar {
    private static final String HIKARI = "com.zaxxer.hikari.HikariConfig";

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources()
                .registerPattern("dev/holdfast/lock/redis/*.lua")
                .registerPattern("dev/holdfast/lock/jdbc/*.sql");
        for (Backend backend : Backend.values()) {
            hints.reflection().registerTypeIfPresent(loader, backend.entryPoint);
        }
        for (String askedFor : List.of(RedisSetup.CONNECTION_FACTORY, JdbcAddresses.SPRING_JDBC)) {
            hints.reflection().registerTypeIfPresent(loader, askedFor);
        }
        BindableRuntimeHintsRegistrar.forTypes(RedisSetup.Server.class).registerHints(hints);
        hints.reflection().registerTypeIfPresent(loader, HIKARI, INVOKE_PUBLIC_METHODS);
        if (ClassUtils.isPresent("org.springframework.boot.actuate.endpoint.annotation.Endpoint", loader)) {
            // The bean is declared as its superclass, which is all that Spring sees by itself.
            new ReflectiveRuntimeHintsRegistrar().registerRuntimeHints(hints, ReleasingLockEndpoint.class);
        }
        if (ClassUtils.isPresent(Boot3Health.INDICATOR, loader)) {
            hints.proxies().registerJdkProxy(TypeReference.of(Boot3Health.INDICATOR));
            hints.reflection()
                    .registerTypeIfPresent(loader, Boot3Health.INDICATOR, INVOKE_PUBLIC_METHODS)
                    .registerTypeIfPresent(
                            loader, Boot3Health.BUILDER, INVOKE_PUBLIC_CONSTRUCTORS, INVOKE_PUBLIC_METHODS);
        }
    }
}
