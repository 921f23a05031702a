package dev.holdfast.lock.testkit.servers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;

/**
 * The network between a store's own servers, on loopback. Servers belong to numbered hosts, and reach each other through
 * the board's doors. A caller shows its host by calling from that host's {@link #address}, or by calling a door on it.
 * Any other caller is a client, which no partition stops. It needs all of 127.0.0.0/8, as Linux has it.
 *
 * <p>Each direction of a connection has a thread, which a partition stops: as in TCP, neither end is told, and what was
 * sent arrives when the partition heals.
 */
public final class Switchboard implements AutoCloseable {
    private static final int FIRST_HOST = 10;

    private final Set<Closeable> sockets = ConcurrentHashMap.newKeySet();
    private volatile Set<Integer> apart = Set.of();

    /** Makes a board with no doors. */
    public Switchboard() {}

    /** Returns the loopback address of a host from 0 to 99. */
    public static String address(int host) {
        if (host < 0 || host > 99) {
            throw new IllegalArgumentException("The host is " + host + ", but must be from 0 to 99");
        }
        return "127.0.0." + (FIRST_HOST + host);
    }

    /**
     * Opens a door to a server of {@code host}. Each new connection asks {@code server} where to go, so an address can
     * move while its old connections stay.
     *
     * @throws IllegalArgumentException if the door is not on loopback
     */
    public void open(InetSocketAddress door, int host, Supplier<InetSocketAddress> server) {
        listen(
                door,
                caller -> connect(
                        caller,
                        Math.max(host(caller.getInetAddress()), host(caller.getLocalAddress())),
                        new byte[0],
                        host,
                        server));
    }

    /**
     * Opens a door for callers that show their host in the first bytes that they send.
     *
     * @param callerOf is given those as ISO 8859-1, and returns the host, or -1 for a client
     */
    public void open(
            InetSocketAddress door, int host, Supplier<InetSocketAddress> server, ToIntFunction<String> callerOf) {
        listen(door, caller -> {
            byte[] buffer = new byte[16_384];
            try {
                int length = caller.getInputStream().read(buffer);
                byte[] greeting = Arrays.copyOf(buffer, Math.max(0, length));
                connect(caller, callerOf.applyAsInt(new String(greeting, ISO_8859_1)), greeting, host, server);
            } catch (IOException reset) {
                shut(caller);
            }
        });
    }

    private void listen(InetSocketAddress door, Consumer<Socket> serve) {
        if (door.isUnresolved() || !door.getAddress().isLoopbackAddress()) {
            throw new IllegalArgumentException("The door " + door + " must be on loopback");
        }
        try {
            ServerSocket listener = new ServerSocket(door.getPort(), 512, door.getAddress());
            sockets.add(listener);
            spawn(() -> {
                while (!listener.isClosed()) {
                    try {
                        Socket caller = listener.accept();
                        sockets.add(caller);
                        spawn(() -> serve.accept(caller));
                    } catch (IOException closed) {
                        // The loop's condition tells.
                    }
                }
            });
        } catch (IOException e) {
            throw new UncheckedIOException("Could not listen on " + door, e);
        }
    }

    /** Parts these hosts from all others, and ends any earlier partition. With no hosts, it heals. */
    public void partition(Set<Integer> hosts) {
        apart = Set.copyOf(hosts);
    }

    @Override
    public void close() {
        sockets.forEach(this::shut);
        apart = Set.of();
    }

    private void connect(Socket caller, int from, byte[] greeting, int host, Supplier<InetSocketAddress> server) {
        Socket callee = new Socket();
        sockets.add(callee);
        try {
            awaitPath(from, host);
            callee.connect(server.get());
            caller.setTcpNoDelay(true);
            callee.setTcpNoDelay(true);
            callee.getOutputStream().write(greeting);
        } catch (IOException down) {
            shut(caller);
            shut(callee);
            return;
        }
        spawn(() -> copy(callee, caller, from, host));
        copy(caller, callee, from, host);
    }

    private void copy(Socket source, Socket sink, int from, int to) {
        byte[] buffer = new byte[16_384];
        try {
            InputStream in = source.getInputStream();
            for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
                awaitPath(from, to);
                sink.getOutputStream().write(buffer, 0, length);
            }
        } catch (IOException reset) {
            // Is the end of the stream too.
        }
        awaitPath(from, to);
        shut(source);
        shut(sink);
    }

    private void awaitPath(int from, int to) {
        for (Set<Integer> side = apart; from >= 0 && side.contains(from) != side.contains(to); side = apart) {
            LockSupport.parkNanos(50_000_000);
        }
    }

    /** Is negative for 127.0.0.1. */
    private static int host(InetAddress address) {
        return address.getAddress()[3] - FIRST_HOST;
    }

    private void shut(Closeable socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void spawn(Runnable task) {
        Thread thread = new Thread(task, "switchboard");
        thread.setDaemon(true);
        thread.start();
    }
}
