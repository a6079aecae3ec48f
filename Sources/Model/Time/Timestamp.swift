import SyncdBytes
import SyncdJSONStream

/// Moments are microseconds since 1970. Their stored text has a fixed width, so it sorts as they do.
package enum Timestamp {
    /// The years 0 to 9999.
    package static var range: ClosedRange<Int64> { -62_167_219_200_000_000...253_402_300_799_999_999 }

    /// Reads ISO 8601, a date, an HTTP date or `/Date(ms)/`, or else what `reading` says.
    package static func parse(_ text: ByteSlice, reading: ValueReading = ValueReading()) -> Int64? {
        try? TimeReader(reading).moment(of: text.trimmed)
    }

    package static func parse(_ text: String, reading: ValueReading = ValueReading()) -> Int64? {
        text.withSlice { parse($0, reading: reading) }
    }

    /// `2025-07-29T20:26:53.120000Z`
    package static func format(_ moment: Int64) -> String {
        var buffer = ByteBuffer()
        buffer.appendTimestamp(moment)
        return buffer.slice.string
    }

    /// The day in UTC: `2025-07-29`.
    package static func formatDate(_ moment: Int64) -> String { String(format(moment).prefix(10)) }

    fileprivate static func split(_ moment: Int64) -> (quotient: Int, remainder: Int) {
        Int(max(range.lowerBound, min(moment, range.upperBound))).floorDivided(by: 86_400_000_000)
    }
}

extension ByteBuffer {
    /// A moment outside `Timestamp.range` is written as the nearest one inside.
    package mutating func appendTimestamp(_ moment: Int64) {
        appendDate(moment)
        let microseconds = UInt64(Timestamp.split(moment).remainder)
        let seconds = microseconds / 1_000_000
        append(UInt8(ascii: "T"))
        appendDigits(seconds / 3600, width: 2)
        append(UInt8(ascii: ":"))
        appendDigits(seconds / 60 % 60, width: 2)
        append(UInt8(ascii: ":"))
        appendDigits(seconds % 60, width: 2)
        append(UInt8(ascii: "."))
        appendDigits(microseconds % 1_000_000, width: 6)
        append(UInt8(ascii: "Z"))
    }

    package mutating func appendDate(_ moment: Int64) {
        let date = CivilTime(daysSince1970: Timestamp.split(moment).quotient)
        appendDigits(UInt64(date.year), width: 4)
        append(UInt8(ascii: "-"))
        appendDigits(UInt64(date.month), width: 2)
        append(UInt8(ascii: "-"))
        appendDigits(UInt64(date.day), width: 2)
    }
}
