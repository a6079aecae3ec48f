/// The value of a `date` attribute: a day of the Gregorian calendar, in no time zone.
public struct Day: Sendable, Hashable, Comparable, LosslessStringConvertible {
    public let year: Int
    public let month: Int
    public let day: Int

    /// Nil unless there is such a day in the years 0 to 9999.
    public init?(year: Int, month: Int, day: Int) {
        guard (0...9999).contains(year), (1...12).contains(month), day >= 1, day <= Self.length(of: month, in: year)
        else { return nil }
        (self.year, self.month, self.day) = (year, month, day)
    }

    /// Reads `2025-07-29`.
    public init?(_ description: String) {
        let parts = description.split(separator: "-", omittingEmptySubsequences: false)
        let numbers = parts.compactMap { Int(digits: $0.utf8) }
        guard parts.map(\.utf8.count) == [4, 2, 2], numbers.count == 3 else { return nil }
        self.init(year: numbers[0], month: numbers[1], day: numbers[2])
    }

    public var description: String { "\(year.padded(to: 4))-\(month.padded(to: 2))-\(day.padded(to: 2))" }

    public static func < (left: Day, right: Day) -> Bool {
        (left.year, left.month, left.day) < (right.year, right.month, right.day)
    }
}

extension Day: Codable {
    public init(from decoder: any Decoder) throws {
        let container = try decoder.singleValueContainer()
        guard let day = Day(try container.decode(String.self)) else {
            throw DecodingError.dataCorruptedError(in: container, debugDescription: "Expected a date.")
        }
        self = day
    }

    public func encode(to encoder: any Encoder) throws {
        var container = encoder.singleValueContainer()
        try container.encode(description)
    }
}

// Foundation's calendars turn Julian before 1582, and the daemon's does not.
extension Day {
    /// Days since 0000-01-01.
    var ordinal: Int { (1..<month).reduce(Self.days(before: year) + day - 1) { $0 + Self.length(of: $1, in: year) } }

    init(ordinal: Int) {
        var (year, month) = (ordinal / 366, 1)
        while Self.days(before: year + 1) <= ordinal { year += 1 }
        var rest = ordinal - Self.days(before: year)
        while rest >= Self.length(of: month, in: year) {
            rest -= Self.length(of: month, in: year)
            month += 1
        }
        (self.year, self.month, self.day) = (year, month, rest + 1)
    }

    static func days(before year: Int) -> Int { year * 365 + (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400 }

    private static func length(of month: Int, in year: Int) -> Int {
        switch month {
        case 2: days(before: year + 1) - days(before: year) - 337
        case 4, 6, 9, 11: 30
        default: 31
        }
    }
}

extension Int {
    /// Reads a few decimal digits, with no sign.
    init?(digits: some Collection<UInt8>) {
        guard (1...18).contains(digits.count), digits.allSatisfy({ (0x30...0x39).contains($0) }) else { return nil }
        self = digits.reduce(0) { $0 * 10 + Int($1 - 0x30) }
    }

    func padded(to width: Int) -> String {
        String(repeating: "0", count: Swift.max(0, width - description.utf8.count)) + description
    }
}
