import Bytes
import JSONStream
import Model

/// The order of the values at `incremental.cursor`: numbers by size, times by their moment, other text by its bytes.
enum CursorRank: Comparable {
    case text([UInt8])
    /// A double tells apart fractions, and the whole part tells apart integers past 2^53.
    case number(whole: Int64, real: Double)
    case time(Int64)

    init(_ text: ByteSlice, scratch: inout ByteBuffer) {
        if let number = DecimalNumber(text) {
            let real = number.nearestDouble(scratch: &scratch)
            self = .number(whole: number.scaled()?.value ?? (real < 0 ? .min : .max), real: real)
        } else {
            self = Timestamp.parse(text).map(CursorRank.time) ?? .text(text.array)
        }
    }

    /// Nil for what is not a string or a number.
    init?(_ literal: JSONLiteral) {
        guard let text = literal.scalarText else { return nil }
        var scratch = ByteBuffer()
        self = text.withSlice { CursorRank($0, scratch: &scratch) }
    }

    static func < (left: CursorRank, right: CursorRank) -> Bool {
        switch (left, right) {
        case (.text(let left), .text(let right)): left.lexicographicallyPrecedes(right)
        case (.number(let whole, let real), .number(let otherWhole, let otherReal)):
            (whole, real) < (otherWhole, otherReal)
        case (.time(let left), .time(let right)): left < right
        case (.text, _), (.number, .time): true
        case (.number, .text), (.time, _): false
        }
    }
}
