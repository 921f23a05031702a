package dev.holdfast.lock.redis;

import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.Transports;
import io.netty.channel.socket.SocketChannel;
import io.netty.resolver.AddressResolverGroup;
import io.netty.resolver.DefaultAddressResolverGroup;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.resolver.dns.DnsNameResolverBuilder;

/**
 * Gives a Lettuce client a resolver of its own. Lettuce's DNS resolver serves the whole JVM, and has a lookup wait for an
 * unfinished one of the same name. After an {@code Error} inside one, no client that shares it connects to that host again.
 */
final class NameLookups {
    private NameLookups() {}

    /** Without Netty's DNS module, Lettuce 6 uses the JDK's resolver, which has no such state. */
    static AddressResolverGroup<?> unshared() {
        AddressResolverGroup<?> shared = DefaultClientResources.DEFAULT_ADDRESS_RESOLVER_GROUP;
        return shared instanceof DefaultAddressResolverGroup ? shared : Dns.newGroup();
    }

    /** Is loaded only if that module is there. */
    private static final class Dns {
        @SuppressWarnings("deprecation") // Netty 4.1.79 has no other way to set the channel's type
        static AddressResolverGroup<?> newGroup() {
            return new DnsAddressResolverGroup(new DnsNameResolverBuilder()
                    .channelType(Transports.datagramChannelClass())
                    .socketChannelType(Transports.socketChannelClass().asSubclass(SocketChannel.class)));
        }
    }
}
