import SyncEngine
import SyncdJSONStream
import SyncdModel

extension Node {
    /// Where a path is read, which decides what it may start with.
    enum PathOrigin { case document, record, page }

    /// The value as JSON. A plain scalar is a number only if JSON would spell it so: `007` and `1_000` are text.
    var literal: JSONLiteral { JSONLiteral(yaml) }

    /// The same, but text keeps its spelling.
    func literal(for attribute: Attribute) -> JSONLiteral {
        guard attribute.type == .text || attribute.type == .enumeration, let scalar, !isNull else { return literal }
        return .string(scalar)
    }

    func value(for attribute: Attribute, reading: ValueReading = ValueReading()) -> Value? {
        do {
            return try attribute.value(from: literal(for: attribute), reading: reading)
        } catch {
            return refuse("this is no value for \(cited(attribute.name)): \(error.message)")
        }
    }

    func path(from origin: PathOrigin = .document) -> Path? {
        guard let text = text("a path"), let path = reporting({ () throws(Failure) in try Path(parsing: text) }) else {
            return nil
        }
        switch (path.root, origin) {
        case (.current, _), (.last, .page), (.parent, .record), (.key, .record), (.index, .record): return path
        case (.window, .record): return path
        case (.window, _):
            return refuse("`$from`, `$to` and `$next` are only for paths that are read in a record, as in `map`")
        case (.last, _): return refuse("`$last` is only for the `path` of a paging cursor")
        default:
            return refuse("`$parent`, `$key` and `$index` are only for paths that are read in a record, as in `map`")
        }
    }

    func zone() -> Zone? {
        text("a time zone").flatMap { name in reporting { () throws(Failure) in try Zone(named: name) } }
    }

    /// One format, or a list of them to try in order.
    func timeFormats() -> ValueReading.TimeFormat? {
        guard !items.isEmpty else { return expected("a time format, or a list of at least one") }
        let formats = items.compactMap { $0.timeFormat() }
        return formats.count > 1 ? .anyOf(formats) : formats.first
    }

    func timeFormat() -> ValueReading.TimeFormat? {
        guard let text = text("a time format") else { return nil }
        switch EpochUnit(rawValue: text) {
        case .seconds: return .epochSeconds
        case .milliseconds: return .epochMilliseconds
        case .microseconds: return .epochMicroseconds
        case nil where !text.contains("%"):
            return expected(
                "`epoch_s`, `epoch_ms`, `epoch_us` or a pattern such as \"%d.%m.%Y %H:%M\", not \(cited(text))")
        case nil: return reporting { () throws(Failure) in try TimePattern(text) }.map { _ in .pattern(text) }
        }
    }

    func timeWriter() -> TimeWriter? {
        text("a time format").flatMap { format in reporting { () throws(Failure) in try TimeWriter(format) } }
    }

    private func reporting<Value>(_ make: () throws(Failure) -> Value) -> Value? {
        do {
            return log.isFull ? refuse("") : try make()
        } catch {
            return refuse(error.description)
        }
    }
}

extension JSONLiteral {
    fileprivate init(_ node: YAMLNode) {
        switch node.content {
        case .invalid: self = .null
        case .list(let items): self = .array(items.map(JSONLiteral.init))
        case .mapping(let entries): self = .object(entries.map { Member(name: $0.key, value: JSONLiteral($0.value)) })
        case .scalar(let text, isPlain: false): self = .string(text)
        case .scalar where node.isNull: self = .null
        case .scalar("true", _), .scalar("True", _), .scalar("TRUE", _): self = .boolean(true)
        case .scalar("false", _), .scalar("False", _), .scalar("FALSE", _): self = .boolean(false)
        case .scalar(let text, _):
            let isNumber = text.utf8.last?.isASCIIDigit == true && (try? JSONLiteral(parsing: text)) == .number(text)
            self = isNumber ? .number(text) : .string(text)
        }
    }
}
