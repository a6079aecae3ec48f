extension Timestamp {
    private static let microsecondsPerUnit: [Substring: Double] = [
        "ms": 1e3, "s": 1e6, "m": 6e7, "h": 3.6e9, "d": 8.64e10,
    ]

    /// A time as a person asks for one: a timestamp, or a duration before `now`, as in `-90m`.
    package static func asked(_ text: String, now: Int64) throws(Failure) -> Int64 {
        if let moment = parse(text) { return moment }
        let digits = text.dropFirst().prefix { $0.isASCII && $0.isNumber || $0 == "." }
        guard text.hasPrefix("-"), let amount = Double(digits), let unit = microsecondsPerUnit[text[digits.endIndex...]]
        else {
            throw Failure(
                .badTime, "\"\(text.prefix(100))\" is not a time",
                hint: "Write one such as 2025-01-08T12:00Z, or a duration before now, such as -90m or -1d.")
        }
        return now - Int64(min(amount * unit, Double(now - range.lowerBound)))
    }
}

extension Failure.Code {
    /// A time that cannot be read, or at which nothing can be recorded.
    package static let badTime = Self(rawValue: "bad_time")
}
