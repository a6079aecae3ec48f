import Glibc
import SyncdJSONStream
import SyncdModel

/// Moves a cursor back in time, and keeps the server's spelling of it.
enum Lookback {
    /// `format` is how the map reads the same member, if it does. Nil if the cursor is neither a time nor a number.
    static func subtract(_ duration: Duration, from cursor: JSONLiteral, format: ValueReading.TimeFormat?)
        -> JSONLiteral?
    {
        guard duration > .zero else { return cursor }
        switch cursor {
        case .number(let text): return earlier(text, by: duration.microseconds, format: format).map(JSONLiteral.number)
        case .string(let text): return earlier(text, by: duration.microseconds, format: format).map(JSONLiteral.string)
        default: return nil
        }
    }

    private static func earlier(_ text: String, by span: Int64, format: ValueReading.TimeFormat?) -> String? {
        if case .pattern(let pattern) = format { return earlier(text, by: span, pattern: pattern) }
        if text.hasPrefix("/Date(") {
            let digits = text.dropFirst(6).prefix { $0.isNumber }
            let rest = text.dropFirst(6 + digits.count)
            return earlier(count: String(digits), by: span, format: .epochMilliseconds).map { "/Date(\($0)\(rest)" }
        }
        return earlier(count: text, by: span, format: format) ?? earlier(iso: text, by: span)
            ?? earlier(text, by: span, pattern: nil)
    }

    /// Without a format, its size tells the unit: each is taken for times up to the year 5138.
    private static func earlier(count text: String, by span: Int64, format: ValueReading.TimeFormat?) -> String? {
        guard let scaled = text.withSlice({ DecimalNumber($0)?.scaled() }) else { return nil }
        let size = scaled.value.magnitude
        let units: Int128 =
            switch format {
            case .epochSeconds: 1
            case .epochMilliseconds: 1000
            case .epochMicroseconds: 1_000_000
            default:
                size < 100_000_000_000
                    ? 1 : size < 100_000_000_000_000 ? 1000 : size < 100_000_000_000_000_000 ? 1_000_000 : 1_000_000_000
            }
        let whole = Int128(scaled.value) - (Int128(span) * units + 999_999) / 1_000_000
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
        var seconds = Int(((Double(moment - span)) / 1e6).rounded(.down))
        var fields = tm()
        gmtime_r(&seconds, &fields)
        // strftime lacks the first two, and would read the third in local time.
        let written = [("%f", "000000"), ("%:z", "+00:00"), ("%s", "\(seconds)")].reduce(
            pattern ?? "%a, %d %b %Y %H:%M:%S GMT"
        ) { $0.split(separator: $1.0, omittingEmptySubsequences: false).joined(separator: $1.1) }
        var output = [CChar](repeating: 0, count: 256)
        let count = strftime(&output, output.count, written, &fields)
        return count == 0 ? nil : String(decoding: output.prefix(count).map(UInt8.init(bitPattern:)), as: UTF8.self)
    }
}
