/// syncd(1), in roff.
enum ManualPage {
    private static let variables = [
        ("SYNCD_CONFIG", "The configuration file, where --config is not given."),
        ("SYNCD_SOCKET", "Stands for --socket, unless --config names a configuration."),
        ("TMPDIR", "Where a dry run keeps its copy of the store. The default is /var/tmp."),
        ("COLUMNS", "The width that a table has to fit, instead of the terminal's."),
        ("http_proxy, https_proxy, all_proxy, no_proxy", "The proxy for feeds, as in curl(1)."),
    ]

    static var text: String {
        var lines = [
            ".TH SYNCD 1 \"\" \"syncd \(programVersion)\" \"User Commands\"", ".nh", ".ad l",
            ".SH NAME", "syncd \\- \(escaped(Help.purpose))",
            ".SH SYNOPSIS", ".B syncd", ".I COMMAND", "[\\fIARGUMENT\\fR...] [\\fIOPTION\\fR...]", ".br",
            ".B syncd \\-\\-version",
            ".SH DESCRIPTION",
            "syncd fetches feeds of JSON, CSV or XML, stores their records by key under a declared model,",
            "and serves that cache.",
            "Each refresh is all or nothing, and the last good data stays served while a feed is down.",
            ".PP",
            "Commands work whether or not the daemon runs. While it does, it is the only writer.",
            "Results go to standard output, and all else to standard error.",
            ".PP", escaped(Help.configurationSearch),
            ".SH OPTIONS", "Every command takes these after its name.",
        ]
        lines += [Option.config, .help].flatMap { item($0.heading, $0.help) }
        lines.append(".SH COMMANDS")
        for command in Command.all {
            lines += [".SS \"\(escaped(command.synopsis))\"", escaped(command.summary + ".")]
            if let details = command.details { lines.append(escaped(details)) }
            lines += command.options.flatMap { item($0.heading, $0.help) }
            for example in command.examples {
                lines += [".PP", escaped(example.purpose + ":"), ".RS 4", escaped(example.line), ".RE"]
            }
        }
        lines += [".SH \"EXIT STATUS\""] + ExitStatus.allCases.flatMap { item("\($0.rawValue)", $0.meaning) }
        lines += [".SH ENVIRONMENT"] + variables.flatMap(item)
        lines += [".SH \"SEE ALSO\"", ".BR curl (1),", ".BR sqlite3 (1),", ".BR systemctl (1)"]
        return lines.joined(separator: "\n") + "\n"
    }

    private static func item(_ term: String, _ text: String) -> [String] {
        [".TP", "\\fB\(escaped(term))\\fR", escaped(text)]
    }

    private static func escaped(_ text: String) -> String {
        let escapes: [Character: String] = ["\\": "\\e", "-": "\\-", "'": "\\(aq", "\"": "\\(dq", "`": "\\(ga"]
        return (text.hasPrefix(".") ? "\\&" : "") + text.map { escapes[$0] ?? String($0) }.joined()
    }
}
