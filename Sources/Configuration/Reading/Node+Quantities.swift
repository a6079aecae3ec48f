extension Node {
    /// A hundred years. Moments this far apart still fit in 64 bits of nanoseconds.
    static let durationLimitInDays = 36500

    func duration(allowingZero: Bool = false, limitInDays: Int = durationLimitInDays) -> Duration? {
        let milliseconds = parsed(as: "a duration such as 500ms, 30s, 5m, 2h or 7d") {
            $0 == "0" ? 0 : quantity($0, units: millisecondsPerUnit)
        }
        guard let milliseconds else { return nil }
        if milliseconds > Double(limitInDays) * 86_400_000 { return expected("at most \(limitInDays)d") }
        if milliseconds < 1, !allowingZero { return expected("at least 1ms") }
        return .milliseconds(Int64(milliseconds.rounded()))
    }

    func byteCount() -> Int? {
        let units: [String: Double] = ["": 1, "B": 1, "KiB": 0x1p10, "MiB": 0x1p20, "GiB": 0x1p30, "TiB": 0x1p40]
        return parsed(as: "a size such as 64KiB, 10MiB or 4GiB") {
            quantity($0, units: units).flatMap { (1...0x1p60).contains($0) ? Int($0) : nil }
        }
    }

    func fraction() -> Double? {
        parsed(as: "a percentage from 0% to 100%") {
            quantity($0, units: ["%": 1]).flatMap { $0 <= 100 ? $0 / 100 : nil }
        }
    }

    /// The time from one request to the next at a rate such as `5/s` or `100/15m`.
    func spacing() -> Duration? {
        parsed(as: "a rate such as 5/s, 100/m or 900/15m, of at least 1/d") { text in
            let parts = text.split(separator: "/", omittingEmptySubsequences: false).map(String.init)
            guard parts.count == 2, let requests = quantity(parts[0], units: ["": 1]),
                let period = millisecondsPerUnit[parts[1]] ?? quantity(parts[1], units: millisecondsPerUnit),
                period > 0, period / requests <= 86_400_000
            else { return nil }
            return .nanoseconds(Int64((period / requests * 1e6).rounded()))
        }
    }

    func fileMode() -> UInt32? {
        parsed(as: "permissions in octal, such as \"0660\"") {
            UInt32($0.hasPrefix("0o") ? $0.dropFirst(2) : $0[...], radix: 8).flatMap { $0 <= 0o777 ? $0 : nil }
        }
    }
}

private let millisecondsPerUnit: [String: Double] = ["ms": 1, "s": 1000, "m": 60000, "h": 3_600_000, "d": 86_400_000]

/// Digits, perhaps with a fraction, times the unit that follows them.
private func quantity(_ text: String, units: [String: Double]) -> Double? {
    let number = text.prefix { $0.isASCII && $0.isNumber || $0 == "." }
    guard let amount = Double(number), let unit = units[String(text[number.endIndex...].drop { $0 == " " })] else {
        return nil
    }
    return amount * unit
}
