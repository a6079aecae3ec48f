enum Help {
    static let purpose = "mirror read-only feeds into SQLite, and serve them on a Unix socket"

    static let configurationSearch = """
        The configuration is the file that --config names, else $SYNCD_CONFIG, ./syncd.yaml, \
        $XDG_CONFIG_HOME/syncd/syncd.yaml or /etc/syncd/syncd.yaml.
        """

    private static let width = 80

    static var overview: String {
        """
        syncd: \(purpose)

        Usage: syncd COMMAND [ARGUMENT...] [OPTION...]
               syncd --version

        Commands:
        \(list(Command.all.map { ($0.name, $0.summary) }))

        \(wrapped(configurationSearch).joined(separator: "\n"))

        Exit status:
        \(list(ExitStatus.allCases.map { ("\($0.rawValue)", $0.meaning) }))

        For a command's options and examples: syncd COMMAND --help

        """
    }

    static func text(for command: Command) -> String {
        let about = command.summary + "." + (command.details.map { " \($0)" } ?? "")
        let examples = command.examples.map { "  # \($0.purpose)\n  \($0.line)" }
        return """
            Usage: \(command.synopsis)

            \(wrapped(about).joined(separator: "\n"))

            Options:
            \(list(command.allOptions.map { ($0.heading, $0.help) }))

            Examples:
            \(examples.joined(separator: "\n"))

            """
    }

    /// A term that is too long for its column has a line to itself.
    private static func list(_ items: [(term: String, text: String)]) -> String {
        let column = 4 + (items.map(\.term.count).filter { $0 <= 20 }.max() ?? 0)
        let indent = "\n" + String(repeating: " ", count: column)
        return items.map { term, text in
            let gap = term.count + 4 <= column ? String(repeating: " ", count: column - term.count - 2) : indent
            return "  " + term + gap + wrapped(text, to: width - column).joined(separator: indent)
        }.joined(separator: "\n")
    }

    private static func wrapped(_ text: String, to width: Int = width) -> [String] {
        text.split(separator: " ").reduce(into: []) { lines, word in
            if let last = lines.last, last.count + 1 + word.count <= width {
                lines[lines.count - 1] += " " + word
            } else {
                lines.append(String(word))
            }
        }
    }
}
