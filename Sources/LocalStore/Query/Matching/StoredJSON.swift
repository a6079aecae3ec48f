import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// Looks inside JSON values as PostgreSQL does inside `jsonb`. SQLite's own operators keep SQL types where the
/// grammar wants text, round numbers, and cannot name every key.
package final class StoredJSON {
    private let document = JSONDocument()
    private let kept = JSONDocument()
    private var key = ByteBuffer()
    private var scratch = ByteBuffer()

    package init() {}

    /// Bytes that compare as the JSON does: null, then strings, numbers, booleans, arrays and objects.
    /// An object's members must be in canonical order.
    package func sortKey(_ value: ValueView) throws -> Value { .text(sortKey(of: try read(value)).array) }

    /// Valid until the next read.
    func read(_ value: ValueView) throws -> JSONValue { try value.withText { try document.read($0) } }

    /// Reads a value that stays valid beside the others.
    func keep(_ text: ByteSlice) throws -> JSONValue { try kept.read(text) }

    func member(of value: ValueView, at path: [JSONStep], asText: Bool) throws -> Value {
        var found = try read(value)
        for step in path {
            switch step {
            case .key(let name) where found.kind == .object:
                guard let next = name.withSlice({ member($0, of: found) }) else { return .null }
                found = next
            case .index(let index) where found.kind == .array && (-found.count..<found.count).contains(index):
                found = found[index < 0 ? found.count + index : index]
            default:
                return .null
            }
        }
        if asText, found.kind == .null { return .null }
        return .text((asText && found.kind == .string ? characters(of: found.string) : found.raw).array)
    }

    func contains(_ whole: JSONValue, _ part: JSONValue, isTop: Bool = true, pause: () throws -> Void) rethrows -> Bool
    {
        func isElement(_ wanted: JSONValue) throws -> Bool {
            try pause()
            return try (0..<whole.count).contains { try contains(whole[$0], wanted, isTop: false, pause: pause) }
        }
        switch (whole.kind, part.kind) {
        case (.object, .object):
            return try (0..<part.count).allSatisfy { index in
                try pause()
                guard let own = characters(of: part[index].name).array.withSlice({ member($0, of: whole) }) else {
                    return false
                }
                return try contains(own, part[index], isTop: false, pause: pause)
            }
        case (.array, .array): return try (0..<part.count).allSatisfy { try isElement(part[$0]) }
        case (.array, _) where isTop && !part.isContainer: return try isElement(part)
        case (.number, .number): return sortKey(of: whole).array == sortKey(of: part).array
        default: return whole.raw == part.raw
        }
    }

    private func member(_ name: ByteSlice, of object: JSONValue) -> JSONValue? {
        (0..<object.count).last { characters(of: object[$0].name) == name }.map { object[$0] }
    }

    /// Valid until the next call.
    private func characters(of string: JSONString) -> ByteSlice { string.decoded(scratch: &scratch) ?? string.written }

    /// Valid until the next call.
    private func sortKey(of value: JSONValue) -> ByteSlice {
        key.removeAll()
        appendKey(of: value)
        return key.slice
    }

    private func appendKey(of value: JSONValue) {
        switch value.kind {
        case .null:
            key.append(1)
        case .string:
            key.append(2)
            appendKey(of: value.string)
        case .number:
            let number = DecimalNumber(value.raw)
            let nearest = (number?.nearestDouble(scratch: &scratch) ?? 0) + 0
            key.append(3)
            key.append(littleEndian: (nearest < 0 ? ~nearest.bitPattern : nearest.bitPattern | 1 << 63).byteSwapped)
            // Large integers that share a double still differ.
            let whole = nearest.magnitude >= 0x1p53 ? number?.scaled()?.value ?? (nearest < 0 ? .min : .max) : 0
            key.append(littleEndian: (whole ^ .min).byteSwapped)
        case .boolean:
            key.append(value.isTrue ? 5 : 4)
        case .array, .object:
            key.append(value.kind == .array ? 6 : 7)
            key.append(littleEndian: UInt32(value.count).byteSwapped)
            for index in 0..<value.count {
                if value.kind == .object { appendKey(of: value[index].name) }
                appendKey(of: value[index])
            }
        }
    }

    /// No UTF-8 has the byte 0xff, so each byte can move up by one and leave 0 to end the string.
    private func appendKey(of string: JSONString) {
        for byte in characters(of: string) { key.append(byte &+ 1) }
        key.append(0)
    }
}

extension ValueView {
    /// Text as it is, and a number as JSON writes it.
    package func withText<Result>(_ body: (ByteSlice) throws -> Result) rethrows -> Result {
        if case .text(let text) = self { return try body(text) }
        var digits = ByteBuffer()
        if case .integer(let number) = self { digits.appendJSONNumber(number) }
        if case .real(let number) = self { digits.appendJSONNumber(number) }
        let result = try body(digits.slice)
        _ = consume digits
        return result
    }
}
