package dev.holdfast.lock.spring;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** When a method's work is over, as far as its return type tells. */
enum ReturnKind {
    VALUE,
    FUTURE,
    MONO,
    FLUX,
    /** A Kotlin function that suspends. Spring's proxy makes a {@code Mono} of it, or of a {@code Flow} a {@code Flux}. */
    SUSPENDING,
    FLOW;

    /** Types whose work runs after the method returns, with no sure word of its end. By name, as most are optional. */
    private static final Set<String> DEFERRED = Set.of(
            "java.util.concurrent.Callable",
            "java.util.concurrent.CompletionStage",
            "java.util.concurrent.Flow$Publisher",
            "java.util.concurrent.Future",
            "java.util.stream.BaseStream",
            "kotlin.sequences.Sequence",
            "kotlinx.coroutines.Job",
            "kotlinx.coroutines.channels.ReceiveChannel",
            "kotlinx.coroutines.flow.Flow",
            "org.reactivestreams.Publisher",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

    private static final ClassValue<Boolean> IS_DEFERRED = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return DEFERRED.contains(type.getName())
                    || (type != Object.class
                            && ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null)
                    || (type.getSuperclass() != null && get(type.getSuperclass()))
                    || Arrays.stream(type.getInterfaces()).anyMatch(this::get);
        }
    };

    /** Returns the kind of {@code method}, or throws if a lock could not cover its work. */
    static ReturnKind of(Method method) {
        if (KotlinDetector.isSuspendingFunction(method)) {
            ResolvableType result = resultOfSuspending(method);
            if (isDeferred(result.toClass())) {
                throw new IllegalArgumentException(
                        "it suspends and returns " + result + ", whose work would outlast the"
                                + " lock. Return a plain value, or a Flow from a function that does not suspend");
            }
            return forCoroutines(SUSPENDING);
        }
        Class<?> type = method.getReturnType();
        return switch (type.getName()) {
            case "java.util.concurrent.CompletableFuture", "java.util.concurrent.CompletionStage" -> FUTURE;
            case "reactor.core.publisher.Mono" -> MONO;
            case "reactor.core.publisher.Flux" -> FLUX;
            case "kotlinx.coroutines.flow.Flow" -> forCoroutines(FLOW);
            default -> {
                ResolvableType declared = ResolvableType.forMethodReturnType(method);
                Class<?> body = type.getName().equals("org.springframework.http.ResponseEntity")
                        ? declared.getGeneric(0).toClass()
                        : type;
                if (isDeferred(body)) {
                    throw new IllegalArgumentException("it returns " + declared + ", whose work would outlast the lock."
                            + " Return a plain value, a CompletableFuture, a CompletionStage, a Mono or a Flux");
                }
                yield VALUE;
            }
        };
    }

    private static ReturnKind forCoroutines(ReturnKind kind) {
        ClassLoader loader = ReturnKind.class.getClassLoader();
        if (!ClassUtils.isPresent("kotlinx.coroutines.reactor.MonoKt", loader)
                || !KotlinDetector.isKotlinReflectPresent()) {
            throw new IllegalArgumentException(
                    "Spring needs kotlinx-coroutines-reactor and kotlin-reflect to advise it");
        }
        return kind;
    }

    private static ResolvableType resultOfSuspending(Method method) {
        return ResolvableType.forMethodParameter(method, method.getParameterCount() - 1)
                .getGeneric(0);
    }

    /** Returns whether a type argument or element of {@code type} is deferred, as in a list of futures. */
    static boolean wrapsDeferred(ResolvableType type, int depth) {
        ResolvableType[] inner = type.isArray() ? new ResolvableType[] {type.getComponentType()} : type.getGenerics();
        return depth > 0 // a type may name itself, as an enum does
                && Arrays.stream(inner).anyMatch(part -> isDeferred(part.toClass()) || wrapsDeferred(part, depth - 1));
    }

    static boolean isDeferred(Class<?> type) {
        return IS_DEFERRED.get(type);
    }

    boolean isReactive() {
        return this != VALUE && this != FUTURE;
    }

    /** Returns whether {@code method} can say that it did not run, other than by a null that nobody expects. */
    boolean canBeSkipped(Method method) {
        return switch (this) {
            case VALUE -> method.getReturnType() == void.class || method.getReturnType() == Optional.class;
            case FUTURE ->
                ResolvableType.forMethodReturnType(method).getGeneric(0).toClass() == Void.class;
            case SUSPENDING -> resultOfSuspending(method).toClass().getName().equals("kotlin.Unit");
            case MONO, FLUX, FLOW -> true;
        };
    }
}
