import SyncdJSONStream
import SyncdModel

/// Moves a cursor back in time, and keeps the server's spelling of it.
enum Lookback {
    /// `format` is how the map reads the same member, if it does. Nil if the cursor is neither a time nor a number.
    /// A negative duration moves it forward.
    static func subtract(_ duration: Duration, from cursor: JSONLiteral, format: ValueReading.TimeFormat?)
        -> JSONLiteral?
    {
        guard duration != .zero else { return cursor }
        switch cursor {
        case .number(let text): return earlier(text, by: duration.microseconds, format: format).map(JSONLiteral.number)
        case .string(let text): return earlier(text, by: duration.microseconds, format: format).map(JSONLiteral.string)
        default: return nil
        }
    }

    private static func earlier(_ text: String, by span: Int64, format: ValueReading.TimeFormat?) -> String? {
        if case .anyOf(let formats) = format {
            var reading = ValueReading()
            return formats.first { each in
                reading.timeFormat = each
                return Timestamp.parse(text, reading: reading) != nil
            }.flatMap { earlier(text, by: span, format: $0) }
        }
        if case .pattern(let pattern) = format { return earlier(text, by: span, pattern: pattern) }
        if text.hasPrefix("/Date(") {
            let digits = text.dropFirst(6).prefix { $0.isNumber }
            let rest = text.dropFirst(6 + digits.count)
            return earlier(count: String(digits), by: span, format: .epochMilliseconds).map { "/Date(\($0)\(rest)" }
        }
        return earlier(count: text, by: span, format: format) ?? earlier(iso: text, by: span)
            ?? earlier(text, by: span, pattern: nil)
    }

    /// The moment that a cursor stands for. `initial` need not be spelled as the records are.
    static func moment(of text: String, reading: ValueReading?) -> Int64? {
        if let moment = reading.flatMap({ Timestamp.parse(text, reading: $0) }) ?? Timestamp.parse(text) {
            return moment
        }
        guard let count = text.withSlice({ DecimalNumber($0)?.scaled() })?.value else { return nil }
        let moment = Int64(clamping: Int128(count) * 1_000_000 / unitsPerSecond(of: count, format: nil))
        return Timestamp.range.contains(moment) ? moment : nil
    }

    /// Without a format, its size tells the unit: each is taken for times up to the year 5138.
    private static func unitsPerSecond(of count: Int64, format: ValueReading.TimeFormat?) -> Int128 {
        switch (format, count.magnitude) {
        case (.epochSeconds, _): 1
        case (.epochMilliseconds, _): 1000
        case (.epochMicroseconds, _): 1_000_000
        case (_, ..<100_000_000_000): 1
        case (_, ..<100_000_000_000_000): 1000
        case (_, ..<100_000_000_000_000_000): 1_000_000
        default: 1_000_000_000
        }
    }

    private static func earlier(count text: String, by span: Int64, format: ValueReading.TimeFormat?) -> String? {
        guard let scaled = text.withSlice({ DecimalNumber($0)?.scaled() }) else { return nil }
        let units = unitsPerSecond(of: scaled.value, format: format)
        let whole = Int128(scaled.value) - (Int128(span) * units + (span > 0 ? 999_999 : 0)) / 1_000_000
        guard whole > 0 || scaled.value < 0 else { return "0" }
        let fraction = text.drop { $0 != "." }
        return "\(whole)" + (whole > 0 && fraction.dropFirst().allSatisfy(\.isNumber) ? fraction : "")
    }

    /// Changes the digits in place. The offset stays, so the time can be treated as if it were UTC.
    private static func earlier(iso text: String, by span: Int64) -> String? {
        var bytes = Array(text.utf8)
        let shape = "0000-00-00T00:00:00.000000".utf8
        let fitting = zip(bytes, shape).prefix { byte, wanted in
            wanted == 0x30 ? byte.isASCIIDigit : byte == wanted || (wanted == 0x54 && byte == 0x20)
        }
        guard let moment = Timestamp.parse(String(decoding: bytes.prefix(fitting.count), as: UTF8.self)),
            fitting.count >= 16 || (fitting.count == 10 && bytes.count == 10)
        else { return nil }
        for (index, byte) in Timestamp.format(moment - span).utf8.prefix(fitting.count).enumerated() where index != 10 {
            bytes[index] = byte
        }
        return String(decoding: bytes, as: UTF8.self)
    }

    /// Writes the time in UTC by the pattern, or else as an HTTP date.
    private static func earlier(_ text: String, by span: Int64, pattern: String?) -> String? {
        var reading = ValueReading()
        reading.timeFormat = pattern.map { .pattern($0) }
        guard let moment = Timestamp.parse(text, reading: reading) else { return nil }
        guard pattern != nil || text.first?.isLetter == true else { return Timestamp.format(moment - span) }
        let seconds = Int64((Double(moment - span) / 1e6).rounded(.down))
        return TimeWriter.pattern(pattern ?? "%a, %d %b %Y %H:%M:%S GMT").text(for: seconds * 1_000_000)
    }
}
