package dev.holdfast.lock.testkit.servers;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** Picks ports for servers. */
public final class Ports {
    /** Each given port's UDP twin stays bound, so that no JVM gives the port again while its server is not listening. */
    private static final Set<DatagramSocket> GIVEN = ConcurrentHashMap.newKeySet();

    private Ports() {}

    /** Returns a free loopback port below the ephemeral range, so that no client takes it while its server is down. */
    public static int free() {
        IOException failure = null;
        for (int attempt = 0; attempt < 1_000; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(12_000, 32_000);
            try {
                GIVEN.add(new DatagramSocket(port, InetAddress.getLoopbackAddress()));
                new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
                return port;
            } catch (IOException taken) {
                failure = taken;
            }
        }
        throw new IllegalStateException("No loopback port from 12000 to 32000 is free", failure);
    }
}
