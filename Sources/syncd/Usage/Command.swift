/// One row of the table from which parsing, `--help`, the man page and the completions all come.
struct Command: Sendable {
    struct Example: Sendable {
        let purpose: String
        let line: String

        init(_ purpose: String, _ line: String) { (self.purpose, self.line) = (purpose, line) }
    }

    let name: String
    let summary: String
    var details: String?
    var operands: [Operand] = []
    /// Besides `--config` and `--help`, which all take.
    var options: [Option] = []
    var examples: [Example] = []
    var canLoseData = false
    let run: @Sendable (Invocation) throws -> ExitStatus

    static let all: [Command] = [
        .daemon, .reload, .refresh, .fetch, .replay, .query, .sql, .status, .runs, .ui, .watch, .log, .why, .delete,
        .check,
        .initialize, .schema, .migrate, .backup,
    ]

    var allOptions: [Option] { options + [.config, .help] }

    var synopsis: String {
        let own = options.filter { $0.name != Option.socket.name }.map { "[\($0.synopsis)]" }
        return (["syncd", name] + operands.map(\.synopsis) + own).joined(separator: " ")
    }
}

/// What a shell offers for a word.
enum Completion: Sendable, Equatable {
    case nothing, file, entity, feed
    /// The only words that are allowed.
    case choices([String])
}

struct Operand: Sendable {
    enum Count: Sendable { case one, oneOrMore, any }

    let name: String
    let count: Count
    let completion: Completion

    init(_ name: String, _ count: Count = .one, completion: Completion = .nothing) {
        (self.name, self.count, self.completion) = (name, count, completion)
    }

    var synopsis: String {
        switch count {
        case .one: name
        case .oneOrMore: "\(name)..."
        case .any: "[\(name)...]"
        }
    }
}

struct Option: Sendable {
    /// Without its dashes.
    let name: String
    var letter: Character?
    /// The name of its value. Nil for a switch.
    var value: String?
    var completion = Completion.nothing
    var repeats = false
    let help: String

    static let config = Option(
        name: "config", letter: "c", value: "FILE", completion: .file, help: "The configuration file")
    static let help = Option(name: "help", letter: "h", help: "Show this help")
    static let socket = Option(
        name: "socket", value: "PATH", completion: .file, help: "Ask the daemon at PATH, and read no configuration")
    static let json = Option(name: "json", help: "Print JSON")

    static func format(_ choices: [String], help: String) -> Option {
        Option(name: "format", value: "FORMAT", completion: .choices(choices), help: help)
    }

    static func dryRun(_ help: String) -> Option { Option(name: "dry-run", help: help) }

    var spellings: [String] { (letter.map { ["-\($0)"] } ?? []) + ["--\(name)"] }

    var synopsis: String {
        if case .choices(let choices) = completion { return "--\(name) \(choices.joined(separator: "|"))" }
        return "--\(name)" + (value.map { " \($0)" } ?? "")
    }

    /// As a list of options shows it.
    var heading: String { (letter.map { "-\($0), " } ?? "") + synopsis }
}
