package dev.holdfast.lock.cli;

import com.google.gson.JsonObject;
import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Claim;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "release",
        description = "Takes a key away from its holder, which is not stopped. Status 1 if that holder has gone.",
        footerHeading = "%nExamples:%n",
        footer = {"  holdfast show account:42", "  holdfast release account:42 --token 1798226400123456"})
final class ReleaseCommand implements Subcommand {
    private static final List<String> WARNING = List.of(
            "The old holder has not been stopped.",
            "Until its next renewal, up to a third of its lease (10s by default), it believes that it holds the key, and can commit.",
            "After that it knows, and holdfast run ends its command. Code that does not check runs on.",
            "Its fenced writes are refused once the next holder's token has reached the data. Unfenced writes, payments and messages go through.",
            "Check what it wrote or sent from now on.");

    @Parameters(paramLabel = "KEY", description = "The key. Put -- before one that starts with a dash.")
    String key = "";

    @Option(
            names = "--token",
            order = 1,
            required = true,
            paramLabel = "N",
            description = "The holder's token, from show. It names one grant, so no later holder is hit.")
    long token;

    @Option(names = "--json", order = 50, description = "Prints JSON.")
    boolean json;

    @Override
    public int run(Holdfast holdfast) {
        LockRequest.exclusive(key); // refuses a bad key before the store is asked
        if (token < 1) {
            throw Exit.badInput("--token is " + token + ", but must be at least 1");
        }
        try (Store store = Store.toLook(holdfast.store)) {
            // Asked first, since the release of a key that was never used would make its record.
            Optional<ClaimInfo> holder = store.lock.inspect(key).holders().stream()
                    .filter(claim -> claim.token() <= token && token - claim.token() < Claim.TOKEN_BLOCK)
                    .findAny();
            boolean released = holder.isPresent() && store.lock.forceRelease(key, token);
            if (json) {
                JsonObject answer = new JsonObject();
                answer.addProperty("released", released);
                if (released) {
                    answer.add("holder", Lines.json(holder.get()));
                    answer.addProperty("warning", String.join(" ", WARNING));
                }
                holdfast.terminal.print(answer);
            } else if (released) {
                holdfast.terminal.print(List.of("Released " + Text.quoted(key) + ", which "
                        + holder.get().owner() + " had held for "
                        + Durations.format(holder.get().age()) + "."));
                holdfast.terminal.print(WARNING);
            } else {
                holdfast.terminal.note("Nothing was released: no holder of " + Text.quoted(key) + " has the token "
                        + token + " " + store.place());
            }
            return released ? Status.OK : Status.NO_SUCH_HOLDER;
        }
    }
}
