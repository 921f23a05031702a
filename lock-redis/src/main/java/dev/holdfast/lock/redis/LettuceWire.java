package dev.holdfast.lock.redis;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * A Lettuce connection that is closed when it breaks, before Lettuce can reconnect it and send its commands again.
 *
 * <p>When an Error interrupts its decoding, Lettuce fails the oldest command and carries on, so that each later command
 * gets the reply to the one before. So after any failure but a server's error, no reply on this connection counts.
 */
final class LettuceWire implements Connector.Wire {
    /** Completes when the connection is closed. */
    final CompletableFuture<?> closed;

    private final StatefulConnection<String, String> connection;
    private final CompletableFuture<Boolean> closing = new CompletableFuture<>();
    private volatile @Nullable Throwable fault;

    LettuceWire(StatefulConnection<String, String> connection, Runnable onBreak) {
        this.connection = connection;
        this.closed = closing.thenCompose(
                needed -> needed ? connection.closeAsync() : CompletableFuture.completedFuture(null));
        connection.addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> handler) {
                if (closing.complete(!handler.isClosed())) {
                    onBreak.run();
                }
            }
        });
        if (!connection.isOpen() && closing.complete(true)) {
            onBreak.run();
        }
    }

    @Override
    public CompletableFuture<List<Object>> send(List<List<String>> commands) {
        List<AsyncCommand<String, String, List<Object>>> batch = new ArrayList<>(commands.size());
        for (List<String> command : commands) {
            batch.add(new Sent(new Command<>(
                    CommandType.valueOf(command.get(0)),
                    new NestedMultiOutput<>(StringCodec.UTF8),
                    new Arguments(command))));
        }
        if (batch.size() == 1) {
            connection.dispatch(batch.get(0));
            return batch.get(0).handle((unused, failure) -> List.of(replyOf(batch.get(0))));
        }
        connection.dispatch(batch);
        return CompletableFuture.allOf(batch.toArray(CompletableFuture<?>[]::new))
                .handle((unused, failure) -> batch.stream().map(this::replyOf).toList());
    }

    @Override
    public void close() {
        closing.complete(true);
    }

    private Object replyOf(AsyncCommand<String, String, List<Object>> command) {
        if (fault != null) {
            throw new CompletionException(fault);
        }
        // Lettuce also gives an error's text to the commands that it cancels when their connection ends.
        return command.getOutput().hasError() && !command.isCancelled()
                ? new ErrorReply(command.getOutput().getError())
                : command.join();
    }

    /** Writes a command's words straight to the wire. Lettuce would copy each, which is a fifth of a grant's garbage. */
    private static final class Arguments extends CommandArgs<String, String> {
        private static final short LINE_END = '\r' << 8 | '\n';

        private final List<String> command;

        Arguments(List<String> command) {
            super(StringCodec.UTF8);
            this.command = command;
        }

        @Override
        public int count() {
            return command.size() - 1;
        }

        @Override
        public void encode(ByteBuf wire) {
            for (int i = 1; i < command.size(); i++) {
                writeDigits(wire.writeByte('$'), ByteBufUtil.utf8Bytes(command.get(i)));
                ByteBufUtil.writeUtf8(wire.writeShort(LINE_END), command.get(i));
                wire.writeShort(LINE_END);
            }
        }

        private static void writeDigits(ByteBuf wire, int number) {
            if (number >= 10) {
                writeDigits(wire, number / 10);
            }
            wire.writeByte('0' + number % 10);
        }
    }

    /** A server's error does not come this way. */
    private final class Sent extends AsyncCommand<String, String, List<Object>> {
        Sent(Command<String, String, List<Object>> command) {
            super(command);
        }

        @Override
        public boolean completeExceptionally(Throwable failure) {
            if (fault == null) {
                fault = failure;
            }
            try {
                return super.completeExceptionally(failure);
            } finally {
                close(); // which ends the commands that would wait for one reply too many
            }
        }
    }
}
