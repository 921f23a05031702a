package dev.holdfast.lock.cli;

import dev.holdfast.lock.KeyStatus;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "list",
        description = "Lists the holders and waiters of the keys that are in use.",
        footerHeading = "%nExamples:%n",
        footer = {"  holdfast list account:", "  holdfast list --json | jq -r '.keys[].key'"})
final class ListCommand implements Subcommand {
    @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "How the keys start, as plain text.")
    String prefix = "";

    @Option(names = "--limit", order = 1, paramLabel = "N", description = "The most keys to list, up to 1000 (1000).")
    int limit = Lines.MOST_KEYS;

    @Option(names = "--json", order = 50, description = "Prints JSON.")
    boolean json;

    @Override
    public int run(Holdfast holdfast) {
        if (limit < 1 || limit > Lines.MOST_KEYS) {
            throw Exit.badInput("--limit is " + limit + ", but must be from 1 to " + Lines.MOST_KEYS);
        }
        try (Store store = Store.toLook(holdfast.store)) {
            List<KeyStatus> keys = store.lock.list(prefix, limit);
            if (json) {
                holdfast.terminal.print(Lines.json(keys));
            } else {
                holdfast.terminal.print(keys.isEmpty() ? List.of(Lines.none(prefix, store)) : Lines.table(keys));
            }
            if (keys.size() == limit) {
                holdfast.terminal.note("The list ends at its limit of " + limit + ", so there may be more keys");
            }
            return Status.OK;
        }
    }
}
