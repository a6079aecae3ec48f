import SyncdModel

/// A value of the file, to be read as what its key expects. A reader that gives nil has reported why.
struct Node {
    let yaml: YAMLNode
    /// The key that it stands under; for an item of a list, the list's.
    let key: String
    let keyPlace: Place
    let log: ErrorLog

    var isNull: Bool { yaml.isNull }
    var isMapping: Bool { if case .mapping = yaml.content { true } else { false } }
    var isList: Bool { if case .list = yaml.content { true } else { false } }
    /// Reports nothing.
    var scalar: String? { if case .scalar(let text, _) = yaml.content { text } else { nil } }

    /// The same value under a log that nobody reads.
    var muted: Node { Node(yaml: yaml, key: key, keyPlace: keyPlace, log: ErrorLog()) }

    func report(_ message: @autoclosure () -> String) {
        if case .invalid = yaml.content { return }
        log.report(message(), at: yaml.place)
    }

    func reportKey(_ message: @autoclosure () -> String) { log.report(message(), at: keyPlace) }

    /// For what is valid, and probably not meant.
    func warn(_ message: @autoclosure () -> String) { log.warn(message(), at: yaml.place) }

    /// Reports the value, in a reader that then has nothing to give.
    func refuse<Value>(_ message: @autoclosure () -> String) -> Value? {
        report(message())
        return nil
    }

    /// Says what the key takes, without quoting the value.
    func expected<Value>(_ what: String) -> Value? { refuse("\(cited(key)) takes \(what)") }

    /// The items of a list. Any other value counts as a list of one.
    var items: [Node] {
        guard case .list(let items) = yaml.content else { return [self] }
        return items.map { Node(yaml: $0, key: key, keyPlace: $0.place, log: log) }
    }

    /// The values of a mapping whose keys are the user's own names.
    func entries(_ what: String) -> [Node]? {
        guard case .mapping(let entries) = yaml.content else { return expected(what) }
        return entries.map { Node(yaml: $0.value, key: $0.key, keyPlace: $0.place, log: log) }
    }

    /// The key, to be read as a value.
    var keyNode: Node {
        Node(yaml: YAMLNode(.scalar(key, isPlain: false), at: keyPlace), key: key, keyPlace: keyPlace, log: log)
    }

    /// A scalar as it is written.
    func text(_ what: String = "text") -> String? {
        if isList { return expected("\(what), not a list. Put quotes around text that starts with `[`") }
        if isMapping { return expected("\(what), not a mapping. Put quotes around text that starts with `{`") }
        guard isNull else { return scalar }
        return expected("\(what), not null" + (scalar == "" ? "" : ". Put quotes around it if it is meant as text"))
    }

    /// Text that is not empty and has no control characters, so that it is safe in a C string and on one line.
    func line(_ what: String = "text") -> String? {
        guard let text = text(what) else { return nil }
        if text.isEmpty { return expected("\(what), and this is empty") }
        return text.utf8.contains(where: \.isASCIIControl)
            ? expected("\(what) without line breaks or control characters") : text
    }

    /// Reads a scalar that is no secret, and quotes it if `parse` gives nil.
    func parsed<Value>(as what: String, _ parse: (String) -> Value?) -> Value? {
        guard let text = isList || isMapping ? expected(what) : text(what) else { return nil }
        return parse(text) ?? expected("\(what), not \(cited(text))")
    }

    func boolean() -> Bool? {
        parsed(as: "`true` or `false`") {
            switch $0.lowercased() {
            case "true", "yes", "on": true
            case "false", "no", "off": false
            default: nil
            }
        }
    }

    func integer(in range: ClosedRange<Int>) -> Int? {
        parsed(as: "a whole number from \(range.lowerBound) to \(range.upperBound)") {
            Int($0).flatMap { range.contains($0) ? $0 : nil }
        }
    }

    func choice<Choice: Vocabulary>(of _: Choice.Type = Choice.self) -> Choice? {
        if let choice = scalar.flatMap(Choice.init) { return choice }
        let names = alternatives(Choice.names)
        guard let text = scalar, !isNull else { return expected(names) }
        return expected(
            "\(names), not \(cited(text))" + (didYouMean(text, among: Choice.names).map { ". " + $0 } ?? ""))
    }
}
