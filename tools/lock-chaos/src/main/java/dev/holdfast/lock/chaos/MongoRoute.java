package dev.holdfast.lock.chaos;

import com.mongodb.spi.dns.InetAddressResolver;
import com.mongodb.spi.dns.InetAddressResolverProvider;
import java.net.InetAddress;
import java.util.List;

/** Leads the MongoDB clients that a worker's lock makes for itself through that worker's relay. */
public final class MongoRoute implements InetAddressResolverProvider {
    /** The system property with the address at which this JVM finds every host. */
    static final String ADDRESS = "chaos.mongodb.address";

    @Override
    public InetAddressResolver create() {
        return host -> List.of(InetAddress.getAllByName(System.getProperty(ADDRESS, host)));
    }
}
