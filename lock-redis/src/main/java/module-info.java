/** Holdfast over Redis or Valkey. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
open module dev.holdfast.lock.redis {
    requires transitive dev.holdfast.lock;
    requires transitive lettuce.core;
    requires org.slf4j;
    requires static com.google.errorprone.annotations;

    // Lettuce has no descriptor, so nothing else would resolve what it needs.
    requires io.netty.buffer;
    requires io.netty.common;
    requires io.netty.handler;
    requires io.netty.resolver;
    requires io.netty.resolver.dns;
    requires io.netty.transport;
    requires java.naming;
    requires jdk.net;
    requires org.reactivestreams;
    requires reactor.core;

    // For SpringDataRedisBackend alone.
    requires static spring.beans;
    requires static spring.context;
    requires static spring.core;
    requires static spring.data.redis;
    requires static spring.tx;

    exports dev.holdfast.lock.redis;
}
