import SyncdBytes
import SyncdJSONStream

// Conversions for single values: defaults, filters and migrations. Each fails with `bad_value`. The hint of such a
// failure speaks of a feed's map, so other callers show only the message.
extension Attribute {
    /// Reads text as a feed's string would be read. For the type `json` that gives a JSON string.
    package func value(fromText text: String, reading: ValueReading = ValueReading()) throws(Failure) -> Value {
        try value(from: .string(text), reading: reading)
    }

    package func value(from literal: JSONLiteral, reading: ValueReading = ValueReading()) throws(Failure) -> Value {
        let kind: JSONKind =
            switch literal {
            case .null: .null
            case .boolean: .boolean
            case .number: .number
            case .string: .string
            case .array: .array
            case .object: .object
            }
        var text = ByteBuffer()
        if let scalar = literal.scalarText { text.append(scalar) } else { text.appendJSON(literal) }
        if type == .json, kind == .array || kind == .object {
            var canonical = ByteBuffer()
            do {
                try CanonicalJSON().append(text.slice, to: &canonical)
            } catch {
                throw Failure(.badValue, "the value cannot be stored as JSON: \(error)")
            }
            return .text(canonical.slice.array)
        }
        let converter = ValueConverter(self, reading: reading)
        defer { withExtendedLifetime(converter) {} }
        do {
            return Value(try converter.convert(Scalar(kind, text.slice)))
        } catch {
            throw converter.explain(error, in: Scalar(kind, text.slice))
        }
    }

    /// Converts a value that was stored under `old`, as if a feed had sent what `old` serves.
    package func value(converting stored: Value, from old: Attribute) throws(Failure) -> Value {
        let served = old.literal(for: stored)
        switch (served, type) {
        case (.array, .text), (.object, .text): return stored
        case (.boolean, .integer), (.boolean, .real):
            return try value(from: .number(served == .boolean(true) ? "1" : "0"))
        default: break
        }
        let converted = try value(from: served)
        if case .integer(let whole) = stored, case .real(let real) = converted, Int64(exactly: real) != whole {
            throw Failure(.badValue, "\(whole) has more digits than a real number keeps")
        }
        return converted
    }

    /// A stored value as the JSON that it is served as.
    package func literal(for stored: Value) -> JSONLiteral {
        switch stored {
        case .null: return .null
        case .integer(let number): return type == .boolean ? .boolean(number != 0) : .number(String(number))
        case .real(let number):
            var text = ByteBuffer()
            text.appendJSONNumber(number)
            return number.isFinite ? .number(text.slice.string) : .null
        case .text(let bytes):
            if type == .json, let parsed = try? JSONLiteral(parsing: bytes) { return parsed }
            return .string(String(decoding: bytes, as: UTF8.self))
        }
    }
}
