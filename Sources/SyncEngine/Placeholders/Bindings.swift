import SyncdJSONStream
import SyncdModel

/// What the placeholders of one request stand for. A source that is not bound has no value yet.
struct Bindings: Sendable, Equatable {
    enum Binding: Sendable, Equatable {
        /// It is a time if it reads as one.
        case literal(JSONLiteral)
        case moment(Int64)
        case column(Value, Attribute)
        /// As the server spelled it. `reading` is how the map reads it, and `format` stands in for a placeholder's.
        case cursor(JSONLiteral, reading: ValueReading?, format: TimeWriter?)
    }

    /// A placeholder's value, for where it is all of a JSON string and for anywhere else.
    struct Filling {
        let json: JSONLiteral
        let text: String

        init(_ json: JSONLiteral, text: String? = nil) {
            self.json = json
            self.text = text ?? json.scalarText ?? json.description
        }
    }

    var values: [Placeholder.Source: Binding] = [:]
    /// The zone that patterns are written in.
    var zone: Zone?

    init(now: Int64, zone: Zone?) {
        values[.now] = .moment(now)
        self.zone = zone
    }

    mutating func bind(_ secrets: [Secret: String]) {
        for (secret, value) in secrets { values[.secret(secret)] = .literal(.string(value)) }
    }

    /// Nil if it has no value yet. A secret that is not bound gives a stand-in, so that the result can be kept.
    func filling(for placeholder: Placeholder) throws(Failure) -> Filling? {
        let (offset, format) = (placeholder.offset, placeholder.format)
        switch values[placeholder.source] {
        case nil: return placeholder.secret.map { _ in Filling(.string("secret")) }
        case .moment(let moment): return Filling((format ?? .standard).write(moment + offset, in: zone))
        case .literal(let literal): return try filling(of: literal, reading: nil, for: placeholder, format: format)
        case .cursor(let cursor, let reading, let usual):
            return try filling(of: cursor, reading: reading, for: placeholder, format: format ?? usual)
        case .column(let value, let attribute):
            guard let bytes = value.spelling(as: attribute.type), !bytes.isEmpty else {
                throw placeholder.refusal("is null or empty")
            }
            let (literal, text) = (attribute.literal(for: value), String(decoding: bytes, as: UTF8.self))
            if offset == 0, format == nil { return Filling(literal, text: text) }
            return try filling(of: literal, reading: nil, for: placeholder, format: format)
        }
    }

    private func filling(
        of value: JSONLiteral, reading: ValueReading?, for placeholder: Placeholder, format: TimeWriter?
    ) throws(Failure) -> Filling {
        let offset = placeholder.offset
        guard let format else {
            let moved = Lookback.subtract(.microseconds(-offset), from: value, format: reading?.timeFormat)
            guard let moved else { throw Self.notATime(value, placeholder) }
            return Filling(moved)
        }
        guard let text = value.scalarText, let moment = Lookback.moment(of: text, reading: reading) else {
            throw Self.notATime(value, placeholder)
        }
        // A day is the same day in every zone.
        let isDay = reading?.zone == nil && text == Timestamp.formatDate(moment)
        return Filling(format.write(moment + offset, in: isDay ? nil : zone))
    }

    private static func notATime(_ value: JSONLiteral, _ placeholder: Placeholder) -> Failure {
        var failure = placeholder.refusal("is not a time: \(value.description.withSlice { $0.excerpt() })")
        if placeholder.source == .cursor { failure.hint = "Give the cursor's path a `format` in `map`." }
        return failure
    }

    /// Nil if one of its placeholders has no value yet.
    func text(of template: Template) throws(Failure) -> String? {
        try texts(of: template).map { texts in template.filled { texts[$0] ?? "" } }
    }

    /// The value of each of its placeholders, or nil if one has none yet.
    func texts(of template: Template) throws(Failure) -> [Placeholder: String]? {
        var texts: [Placeholder: String] = [:]
        var isWhole = true
        for placeholder in template.placeholders {
            if let found = try filling(for: placeholder) { texts[placeholder] = found.text } else { isWhole = false }
        }
        return isWhole ? texts : nil
    }

    /// Leaves out the members and elements that have no value yet.
    func json(of template: JSONTemplate) throws(Failure) -> JSONLiteral? {
        switch template {
        case .literal(let literal): return literal
        case .string(let string):
            if string.pieces.count == 1, let only = string.leading { return try filling(for: only)?.json }
            return try text(of: string).map(JSONLiteral.string)
        case .array(let templates):
            var elements: [JSONLiteral] = []
            for each in templates { if let element = try json(of: each) { elements.append(element) } }
            return .array(elements)
        case .object(let templates):
            var members: [JSONLiteral.Member] = []
            for each in templates {
                if let value = try json(of: each.value) { members.append(.init(name: each.name, value: value)) }
            }
            return .object(members)
        }
    }
}

extension Failure.Code {
    /// A parent's values make no request. A pass reports it as a problem, and goes on.
    static let parentSkipped = Self(rawValue: "parent_skipped")
    /// Any other value cannot stand where its placeholder is.
    package static let placeholder = Self(rawValue: "placeholder")
}

extension Placeholder {
    /// Why its value cannot be used. That skips a parent, and otherwise fails the refresh.
    func refusal(_ fault: String) -> Failure {
        guard case .parent(let name) = source else { return Failure(.placeholder, "the value of \(written) \(fault)") }
        return Failure(.parentSkipped, "its \(name) \(fault)")
    }
}

extension Value {
    /// As it would stand in a URL or a message. Nil for null.
    func spelling(as type: AttributeType) -> [UInt8]? {
        switch self {
        case .null: nil
        case .integer(let number): Array((type == .boolean ? "\(number != 0)" : "\(number)").utf8)
        case .real(let number): Array("\(number)".utf8)
        case .text(let bytes): bytes
        }
    }
}

extension TimeWriter {
    fileprivate func write(_ moment: Int64, in zone: Zone?) -> JSONLiteral {
        isCount ? .number(text(for: moment, in: zone)) : .string(text(for: moment, in: zone))
    }
}
