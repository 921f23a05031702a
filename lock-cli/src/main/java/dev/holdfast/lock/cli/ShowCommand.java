package dev.holdfast.lock.cli;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockRequest;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "show",
        description = "Shows who holds a key, and who waits for it, first in line first.",
        footerHeading = "%nExamples:%n",
        footer = {"  holdfast show account:42", "  holdfast show --json account:42 | jq -r '.keys[0].holders[0].token'"
        })
final class ShowCommand implements Subcommand {
    @Parameters(paramLabel = "KEY", description = "The key. Put -- before one that starts with a dash.")
    String key = "";

    @Option(names = "--json", order = 50, description = "Prints JSON.")
    boolean json;

    @Override
    public int run(Holdfast holdfast) {
        LockRequest.exclusive(key); // refuses a bad key before the store is asked
        try (Store store = Store.toLook(holdfast.store)) {
            KeyStatus line = store.lock.inspect(key);
            if (json) {
                holdfast.terminal.print(Lines.json(List.of(line)));
            } else if (line.holders().isEmpty() && line.waiters().isEmpty()) {
                holdfast.terminal.print(List.of(Text.quoted(key) + " is free " + store.place() + "."));
            } else {
                holdfast.terminal.print(Lines.table(List.of(line)));
            }
            return Status.OK;
        }
    }
}
