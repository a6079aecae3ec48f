import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// The order of the values at `incremental.cursor`: numbers by size, times by their moment, other text by its bytes.
enum CursorRank: Comparable {
    case text([UInt8])
    /// A double tells apart fractions, and the whole part tells apart integers past 2^53.
    case number(whole: Int64, real: Double)
    case time(Int64)

    init(_ text: ByteSlice, times: TimeReader? = nil, scratch: inout ByteBuffer) {
        if let moment = try? times?.moment(of: text.trimmed) {
            self = .time(moment)
        } else if let number = DecimalNumber(text) {
            let real = number.nearestDouble(scratch: &scratch)
            self = .number(whole: number.scaled()?.value ?? (real < 0 ? .min : .max), real: real)
        } else {
            self = Timestamp.parse(text).map(CursorRank.time) ?? .text(text.array)
        }
    }

    /// Nil for what is not a scalar.
    init?(_ literal: JSONLiteral, reading: ValueReading? = nil) {
        guard let text = literal.scalarText else { return nil }
        var scratch = ByteBuffer()
        self = text.withSlice { CursorRank($0, times: reading.map(TimeReader.init), scratch: &scratch) }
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

/// The greatest cursor so far that is not a time later than the refresh.
struct GreatestCursor {
    private let times: TimeReader?
    private let now: Int64
    private var rank: CursorRank?
    private(set) var literal: JSONLiteral?
    private let notesLeast: Bool
    private(set) var least: CursorRank?

    init(reading: ValueReading?, now: Int64, notesLeast: Bool) {
        self.notesLeast = notesLeast
        times = reading.map(TimeReader.init)
        self.now = now
    }

    mutating func consider(_ scalar: Scalar, scratch: inout ByteBuffer) {
        guard scalar.kind == .string || scalar.kind == .number, !scalar.text.isEmpty else { return }
        let next = CursorRank(scalar.text, times: times, scratch: &scratch)
        if case .time(let moment) = next, moment > now { return }
        if notesLeast { least = min(least ?? next, next) }
        if let rank, rank >= next { return }
        rank = next
        literal = scalar.kind == .string ? .string(scalar.text.string) : .number(scalar.text.string)
    }
}

extension Feed {
    /// How the cursor spells a time, if a listed record's map reads it as one with a `format` or a `zone`.
    package var cursorReading: ValueReading? {
        guard let cursor = incremental?.cursor else { return nil }
        let fields = mapping.loads.flatMap { mapping.maps[$0.map].attributes }.compactMap(\.self)
        return fields.first { $0.source == .path(cursor) && ($0.reading.timeFormat != nil || $0.reading.zone != nil) }?
            .reading
    }
}
