package dev.holdfast.lock.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
        name = "completion",
        description = "Prints the completion script for bash and zsh.",
        footerHeading = "%nExamples:%n",
        footer = {"  source <(holdfast completion)", "  holdfast completion > /etc/bash_completion.d/holdfast"})
final class CompletionCommand implements Subcommand {
    @Spec
    @SuppressWarnings("NullAway.Init")
    CommandSpec spec;

    @Override
    public int run(Holdfast holdfast) {
        String script = AutoComplete.bash("holdfast", spec.root().commandLine());
        holdfast.terminal.print(script.replace('\t', ' ').lines().toList());
        return Status.OK;
    }
}
