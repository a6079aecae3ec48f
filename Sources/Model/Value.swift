import SyncdBytes

/// A value as it is stored. A boolean is 0 or 1; a timestamp, date, enum or JSON value is its canonical text.
/// Text is UTF-8 bytes, because `String` equates spellings that rule 5 keeps apart.
@usableFromInline
package enum Value: Sendable, Hashable, Codable {
    case null
    case integer(Int64)
    case real(Double)
    case text([UInt8])

    package init(_ text: String) { self = .text(Array(text.utf8)) }

    package init(_ view: ValueView) {
        switch view {
        case .null: self = .null
        case .integer(let number): self = .integer(number)
        case .real(let number): self = .real(number)
        case .text(let bytes): self = .text(bytes.array)
        }
    }

    @inlinable package func withView<Result>(_ body: (ValueView) throws -> Result) rethrows -> Result {
        switch self {
        case .null: try body(.null)
        case .integer(let number): try body(.integer(number))
        case .real(let number): try body(.real(number))
        case .text(let bytes): try bytes.withSlice { try body(.text($0)) }
        }
    }
}

extension ByteBuffer {
    package mutating func appendValue(_ value: Value) { value.withView { appendValue($0) } }
}
