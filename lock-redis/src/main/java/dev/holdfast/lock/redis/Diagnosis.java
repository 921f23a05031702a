package dev.holdfast.lock.redis;

import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.RefusedException;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Says why a store could not be opened, and whether waiting would help. It needs no class of a client library. */
final class Diagnosis {
    private static final String LEAST_CLIENTS = "Lettuce 6.2 or later, with the Netty and Reactor that it asks for."
            + " With Spring Data Redis it also needs 3.5 or later of that, and with Jedis 6.0 or later";
    private static final String NO_ADDRESS = "RedisURI is not available";

    private Diagnosis() {}

    static LockStoreException of(Throwable thrown) {
        if (thrown instanceof InterruptedException) {
            Thread.currentThread().interrupt();
            return new LockStoreException("", "Redis was not checked: the thread was interrupted", thrown);
        }
        if (thrown instanceof TimeoutException) {
            return new LockStoreException(
                    "", "Redis cannot be used: no answer in " + StartCheck.LIMIT_SECONDS + " s", thrown);
        }
        Throwable failure = thrown instanceof ExecutionException ? Objects.requireNonNull(thrown.getCause()) : thrown;
        List<Throwable> chain = causes(failure);
        String cause = chain.size() == 1
                ? failure.toString()
                : failure + ": " + chain.get(chain.size() - 1).getMessage();
        return new LockStoreException(
                "",
                "Redis cannot be used: " + cause + advice(chain),
                isRefusal(failure, false) ? new RefusedException(cause, failure) : failure);
    }

    /** Returns whether the server answered no, or the client can never work, as opposed to the server being away. */
    static boolean isRefusal(Throwable failure, boolean followsSlots) {
        return causes(failure).stream()
                .anyMatch(cause -> cause instanceof RefusedException
                        || cause instanceof LinkageError
                        || cause instanceof CertificateException
                        || says(cause, NO_ADDRESS)
                        || (isReply(cause) && refuses(new ErrorReply("" + cause.getMessage()), followsSlots)));
    }

    private static boolean refuses(ErrorReply reply, boolean followsSlots) {
        return !reply.isPassing() || (reply.is("MOVED") && !followsSlots);
    }

    /** An error in a connection's handshake comes as the client library's exception. */
    private static boolean isReply(Throwable cause) {
        return cause instanceof ErrorReply
                || Stream.<Class<?>>iterate(cause.getClass(), Objects::nonNull, Class::getSuperclass)
                        .map(Class::getSimpleName)
                        .anyMatch(List.of("RedisCommandExecutionException", "JedisDataException")::contains);
    }

    private static String advice(List<Throwable> chain) {
        for (Throwable cause : chain) {
            if (cause instanceof LinkageError) {
                return ". A client library is too old or incomplete. Holdfast needs " + LEAST_CLIENTS;
            }
            if (cause instanceof ErrorReply error && error.is("MOVED")) {
                return ". A cluster needs a RedisClusterClient";
            }
            if (says(cause, "non deterministic commands")) {
                return ". Holdfast needs Redis 5.0 or later, with lua-replicate-commands left on";
            }
            if (says(cause, NO_ADDRESS)) {
                return ". The client has no address, as under Spring's static master/replica set-up."
                        + " Give the primary's to RedisBackend.of(uri), or as holdfast.redis.url";
            }
            if (says(
                    cause,
                    "closed prematurely",
                    "Connection reset",
                    "end of stream",
                    "Redis broke",
                    "Connection closed")) {
                return ". It closed the connection instead of answering. A proxy that does so on HELLO or INFO, such as"
                        + " twemproxy, cannot be used: give the server's own address. A port that expects TLS does the"
                        + " same, and so does a proxy whose server is away";
            }
        }
        return "";
    }

    private static boolean says(Throwable cause, String... texts) {
        return Stream.of(texts).anyMatch(String.valueOf(cause.getMessage())::contains);
    }

    private static List<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(20)
                .toList();
    }
}
