package dev.holdfast.lock.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.lock.testkit.servers.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** One address that can move to another server, while its open connections stay where they are. It can edit traffic. */
final class Endpoint implements AutoCloseable {
    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private volatile int target;
    private volatile UnaryOperator<String> edit = UnaryOperator.identity();
    private volatile UnaryOperator<String> editReply = UnaryOperator.identity();

    Endpoint(RedisServer server) {
        target = server.port();
        try {
            listener = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        spawn(this::accept);
    }

    int port() {
        return listener.getLocalPort();
    }

    String uri() {
        return "redis://127.0.0.1:" + port();
    }

    void moveTo(RedisServer server) {
        target = server.port();
    }

    /** Has the server answer INFO replication with a heading alone, by asking it for its empty list of modules. */
    void hideReplication() {
        edit = request -> request.replace("$11\r\nreplication\r\n", "$7\r\nmodules\r\n");
    }

    /** Has INFO show a line in place of a longer one that the lock does not read. */
    void showInInfo(String line) {
        Pattern unread = Pattern.compile("master_failover_state:[\\w-]+");
        editReply = reply -> unread.matcher(reply)
                .replaceAll(old -> line + "\n".repeat(old.group().length() - line.length()));
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Socket client = listener.accept();
                sockets.add(client);
                connect(client);
            } catch (IOException closedOrServerDown) {
                // The client has seen its connection end.
            }
        }
    }

    private void connect(Socket client) throws IOException {
        try {
            Socket server = new Socket(InetAddress.getLoopbackAddress(), target);
            sockets.add(server);
            spawn(() -> copy(client, server, request -> edit.apply(request)));
            spawn(() -> copy(server, client, reply -> editReply.apply(reply)));
        } catch (IOException e) {
            client.close();
            throw e;
        }
    }

    private void copy(Socket from, Socket to, UnaryOperator<String> change) {
        byte[] buffer = new byte[65_536];
        try (from;
                to) {
            to.setTcpNoDelay(true);
            for (int n = from.getInputStream().read(buffer);
                    n > 0;
                    n = from.getInputStream().read(buffer)) {
                to.getOutputStream()
                        .write(change.apply(new String(buffer, 0, n, ISO_8859_1))
                                .getBytes(ISO_8859_1));
            }
        } catch (IOException ended) {
            // Both ends are closed.
        }
        sockets.remove(from);
    }

    private static void spawn(Runnable task) {
        Thread thread = new Thread(task, "endpoint");
        thread.setDaemon(true);
        thread.start();
    }
}
