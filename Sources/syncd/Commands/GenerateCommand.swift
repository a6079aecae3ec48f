import SyncdPosix

extension Command {
    /// For packaging and for the completion scripts, so no help lists it.
    static let generate = Command(
        name: "_generate", summary: "Print the man page, a completion script, or the names that it offers",
        operands: [Operand("WHAT", completion: .choices(["man", "bash", "zsh", "fish", "entities", "feeds"]))],
        examples: [Example("Install the man page", "syncd _generate man > /usr/local/share/man/man1/syncd.1")]
    ) { invocation in
        switch invocation.operands[0] {
        case "man": try StandardStream.output.write(ManualPage.text)
        case "bash": try StandardStream.output.write(ShellCompletions.bash)
        case "zsh": try StandardStream.output.write(ShellCompletions.zsh)
        case "fish": try StandardStream.output.write(ShellCompletions.fish)
        case "entities": try Console.print(lines: invocation.loadConfiguration().model.entities.map(\.name))
        default: try Console.print(lines: invocation.loadConfiguration().feeds.map(\.name))
        }
        return .done
    }
}
