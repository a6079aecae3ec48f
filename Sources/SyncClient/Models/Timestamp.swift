import FoundationEssentials

/// A moment as the daemon stores it: a whole microsecond in the years 0 to 9999.
struct Timestamp: CustomStringConvertible {
    private static let microsecondsInDay = 86_400_000_000
    private static let referenceDate = Day.days(before: 2001) * microsecondsInDay
    static let range = 0..<Day.days(before: 10_000) * microsecondsInDay

    /// Since 0000-01-01.
    let microseconds: Int

    var date: Date { Date(timeIntervalSinceReferenceDate: Double(microseconds - Self.referenceDate) / 1e6) }

    var description: String {
        let (days, time) = microseconds.quotientAndRemainder(dividingBy: Self.microsecondsInDay)
        let (seconds, fraction) = time.quotientAndRemainder(dividingBy: 1_000_000)
        let clock = [seconds / 3600, seconds / 60 % 60, seconds % 60].map { $0.padded(to: 2) }.joined(separator: ":")
        return "\(Day(ordinal: days))T\(clock).\(fraction.padded(to: 6))Z"
    }

    /// The earliest whose `date` passes a test that all later ones pass too.
    static func first(where isLateEnough: (Date) -> Bool) -> Timestamp? {
        var (low, high) = (range.lowerBound, range.upperBound)
        while low < high {
            let middle = low + (high - low) / 2
            if isLateEnough(Timestamp(microseconds: middle).date) { high = middle } else { low = middle + 1 }
        }
        return range.contains(low) ? Timestamp(microseconds: low) : nil
    }
}

extension Timestamp: Decodable {
    /// Reads `2025-07-29T20:26:53.120000Z`.
    init(from decoder: any Decoder) throws {
        let container = try decoder.singleValueContainer()
        let text = Array(try container.decode(String.self).utf8)
        guard text.count == 27, let day = Day(String(decoding: text[..<10], as: UTF8.self)),
            let hour = Int(digits: text[11..<13]), let minute = Int(digits: text[14..<16]),
            let second = Int(digits: text[17..<19]), let fraction = Int(digits: text[20..<26])
        else { throw DecodingError.dataCorruptedError(in: container, debugDescription: "Expected a timestamp.") }
        let seconds = hour * 3600 + minute * 60 + second
        microseconds = day.ordinal * Self.microsecondsInDay + seconds * 1_000_000 + fraction
    }
}
