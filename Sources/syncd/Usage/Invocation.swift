import SyncdConfiguration
import SyncdModel
import SyncdPosix

/// A command line that fits its command.
struct Invocation: Sendable {
    private(set) var command: Command
    private(set) var operands: [String] = []
    private var given: [String: [String]] = [:]

    init(_ arguments: [String]) throws(CommandError) {
        var rest = arguments.dropFirst()
        switch arguments.first {
        case nil: throw .usage("a command is missing", hint: Help.overview)
        case "--version", "-V": command = .printing("syncd \(programVersion)\n")
        case "--help", "-h", "help":
            command = .printing(try rest.first.map(Self.command(named:)).map(Help.text) ?? Help.overview)
        case let name?:
            command = try Self.command(named: name)
            if rest.prefix(while: { $0 != "--" }).contains(where: Option.help.spellings.contains) {
                command = .printing(Help.text(for: command))
                return
            }
            while let word = rest.popFirst() { try take(word, from: &rest) }
            try checkOperands()
        }
    }

    func has(_ option: String) -> Bool { given[option] != nil }

    func value(of option: String) -> String? { given[option]?.last }

    func values(of option: String) -> [String] { given[option] ?? [] }

    func loadConfiguration() throws(ConfigurationErrors) -> Configuration {
        try .load(path: Configuration.locate(explicit: value(of: "config"), environment: ThisProcess.environment))
    }

    private static func command(named name: String) throws(CommandError) -> Command {
        if let found = (Command.all + [.generate]).first(where: { $0.name == name }) { return found }
        if name.hasPrefix("-") {
            let nearest = nearestName(to: name, among: ["--help", "--version"]).map { "Did you mean \($0)?" }
            throw .usage("\(name) is not a command", hint: nearest ?? "Options come after the name of the command.")
        }
        let nearest = nearestName(to: name, among: Command.all.map(\.name)).map { "Did you mean syncd \($0)?" }
        throw .usage("there is no command \(name)", hint: nearest ?? "See syncd --help.")
    }

    private mutating func take(_ word: String, from rest: inout ArraySlice<String>) throws(CommandError) {
        if word == "--" {
            operands += rest
            return rest.removeAll()
        }
        // A negative number is a key, and no option.
        guard word.hasPrefix("-"), let second = word.dropFirst().first, !second.isNumber else {
            return operands.append(word)
        }
        let spelling = String(word.prefix { $0 != "=" })
        guard let option = command.allOptions.first(where: { $0.spellings.contains(spelling) }) else {
            let nearest = nearestName(to: String(spelling.drop { $0 == "-" }), among: command.allOptions.map(\.name))
            throw wrong("syncd \(command.name) has no option \(spelling)", nearest: nearest.map { "--\($0)" })
        }
        let attached = spelling == word ? nil : String(word.dropFirst(spelling.count + 1))
        guard let valueName = option.value else {
            guard attached == nil else { throw wrong("\(spelling) takes no value") }
            given[option.name] = []
            return
        }
        guard let value = attached ?? rest.popFirst(), !value.isEmpty else {
            throw wrong("\(spelling) needs a \(valueName)")
        }
        try check(value, against: option.completion, of: spelling)
        given[option.name, default: []].append(value)
    }

    private func checkOperands() throws(CommandError) {
        let needed = command.operands.filter { $0.count != .any }
        guard operands.count >= needed.count else { throw wrong("\(needed[operands.count].name) is missing") }
        if command.operands.allSatisfy({ $0.count == .one }), operands.count > needed.count {
            throw wrong("\(operands[needed.count]) is one argument too many")
        }
        for (word, operand) in zip(operands, command.operands) {
            try check(word, against: operand.completion, of: operand.name)
        }
    }

    private func check(_ word: String, against completion: Completion, of name: String) throws(CommandError) {
        guard case .choices(let choices) = completion, !choices.contains(word) else { return }
        throw wrong(
            "\(name) cannot be \(word); it is one of \(choices.joined(separator: ", "))",
            nearest: nearestName(to: word, among: choices))
    }

    private func wrong(_ message: String, nearest: String? = nil) -> CommandError {
        .usage(message, hint: nearest.map { "Did you mean \($0)?" } ?? "Usage: \(command.synopsis)")
    }
}

extension Command {
    fileprivate static func printing(_ text: String) -> Command {
        Command(name: "", summary: "") { _ in
            try StandardStream.output.write(text)
            return .done
        }
    }
}
