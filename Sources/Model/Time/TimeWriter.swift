import Glibc

/// Writes moments in one of the formats that a map reads. Unlike there, a pattern may give only a part, such as `%m`.
package enum TimeWriter: Sendable, Hashable {
    /// `2025-03-01T12:00:00Z`, whatever the zone.
    case standard
    /// A count since 1970, of units that have so many microseconds.
    case epoch(unit: Int64)
    case pattern(String)

    private static let directives = "YymdejHkIlMSfpbBhaAzZsFDTRrPntcxX%".unicodeScalars

    /// Fails with `bad_value`.
    package init(_ format: String) throws(Failure) {
        if let unit: Int64 = ["epoch_s": 1_000_000, "epoch_ms": 1000, "epoch_us": 1][format] {
            self = .epoch(unit: unit)
            return
        }
        let hint = "Write epoch_s, epoch_ms, epoch_us, or a pattern such as %Y-%m-%dT%H:%M:%S%z."
        let items = Self.items(of: format)
        guard items.contains(where: { $0.hasPrefix("%") }), !format.utf8.contains(where: \.isASCIIControl) else {
            throw Failure(.badValue, "\(format.withSlice(\.quoted)) is no time format", hint: hint)
        }
        for item in items where item.hasPrefix("%") && item != "%:z" {
            let letter = item.unicodeScalars.dropFirst().drop { $0 == "-" }
            guard letter.count == 1, letter.allSatisfy(Self.directives.contains) else {
                throw Failure(.badValue, "the time format has the unknown directive \(item)", hint: hint)
            }
        }
        self = .pattern(format)
    }

    /// Whether what it writes is a number.
    package var isCount: Bool { if case .epoch = self { true } else { false } }

    /// A pattern is written in `zone`, or in UTC.
    package func text(for moment: Int64, in zone: Zone? = nil) -> String {
        let moment = Int(max(Timestamp.range.lowerBound, min(moment, Timestamp.range.upperBound)))
        switch self {
        case .standard: return Timestamp.format(Int64(moment)).prefix(19) + "Z"
        case .epoch(let unit): return "\(moment.floorDivided(by: Int(unit)).quotient)"
        case .pattern(let pattern):
            let (seconds, microseconds) = moment.floorDivided(by: 1_000_000)
            let offset = zone?.offset(atUTC: seconds) ?? 0
            var (local, fields) = (seconds + offset, tm())
            gmtime_r(&local, &fields)
            fields.tm_gmtoff = offset
            func written(_ directive: String) -> String {
                var output = [CChar](repeating: 0, count: 64)
                let count = strftime(&output, output.count, directive, &fields)
                return String(decoding: output.prefix(count).map(UInt8.init(bitPattern:)), as: UTF8.self)
            }
            // strftime lacks the first two, and would take the others from the machine's own zone.
            return Self.items(of: pattern).map { item -> String in
                switch item {
                case "%f", "%-f": String(String(1_000_000 + microseconds).dropFirst())
                case "%:z": "\(written("%z").prefix(3)):\(written("%z").suffix(2))"
                case "%s", "%-s": "\(seconds)"
                case "%Z", "%-Z": offset == 0 ? "GMT" : written("%z")
                default: item.hasPrefix("%") ? written(item) : item
                }
            }.joined()
        }
    }

    /// Each directive with its flag, and each other character.
    private static func items(of pattern: String) -> [String] {
        var (rest, items) = (pattern.unicodeScalars[...], [String]())
        while let first = rest.first {
            let second = rest.dropFirst().first
            let length = first != "%" ? 1 : second == "-" || second == ":" ? 3 : 2
            items.append(String(rest.prefix(length)))
            rest = rest.dropFirst(length)
        }
        return items
    }
}
