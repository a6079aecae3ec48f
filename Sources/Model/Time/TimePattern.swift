import SyncdBytes

/// A pattern in the manner of `strptime`, with English names whatever the locale.
package struct TimePattern: Sendable {
    private enum Item: Equatable {
        case literal(UInt8)
        case space
        case directive(Unicode.Scalar)
    }

    private static let directives = "YymdejHkIlMSfpbBhaAzZs".unicodeScalars
    private static let shorthands: [Unicode.Scalar: String] = [
        "F": "%Y-%m-%d", "D": "%m/%d/%y", "T": "%H:%M:%S", "R": "%H:%M", "r": "%I:%M:%S %p", "P": "%p", "n": " ",
        "t": " ", "c": "%a %b %e %T %Y", "x": "%D", "X": "%T",
    ]

    private var items: [Item] = []

    /// Fails with `bad_value` if no time could be read with the pattern.
    package init(_ pattern: String) throws(Failure) {
        try add(pattern)
        guard uses("Yys") else {
            throw Failure(
                .badValue, "the format has no year",
                hint: "Write epoch_s, epoch_ms, epoch_us, or a pattern such as \"%d.%m.%Y %H:%M\".")
        }
        guard uses("mbBhj") || !uses("de") else {
            throw Failure(.badValue, "the format has a day but no month", hint: "The month is %m, and %M the minute.")
        }
        guard uses("HkIl") || !uses("M") else {
            throw Failure(.badValue, "the format has a minute (%M) but no hour", hint: "The month is %m.")
        }
        guard uses("p") || !uses("Il") else {
            throw Failure(.badValue, "the format has a 12-hour clock (%I) without %p", hint: "For 24 hours write %H.")
        }
    }

    private func uses(_ letters: String) -> Bool { letters.unicodeScalars.contains { items.contains(.directive($0)) } }

    private mutating func add(_ pattern: String) throws(Failure) {
        var rest = pattern.unicodeScalars[...]
        while let scalar = rest.popFirst() {
            guard scalar == "%" else {
                items += scalar == " " ? [.space] : String(scalar).utf8.map { .literal($0.lowercasedASCII) }
                continue
            }
            // As in `%-d` and `%:z`. They change only how a time is written.
            if rest.first == "-" || rest.first == ":" { rest.removeFirst() }
            guard let letter = rest.popFirst() else { throw Failure(.badValue, "the format ends in a lone %") }
            if letter == "%" {
                items.append(.literal(UInt8(ascii: "%")))
            } else if let longhand = Self.shorthands[letter] {
                try add(longhand)
            } else if Self.directives.contains(letter) {
                items.append(.directive(letter))
            } else {
                throw Failure(
                    .badValue, "the format has the unknown directive %\(letter.escaped(asASCII: true))",
                    hint: "Use %Y %y %m %b %B %d %j %a %A %H %I %p %M %S %f %z %Z %s %F %T or %%.")
            }
        }
    }

    /// The result may still not exist.
    func read(_ text: ByteSlice) -> CivilTime? {
        var cursor = TextCursor(text)
        var fields = Fields()
        for item in items {
            switch item {
            case .space: cursor.skipSpaces()
            case .literal(let byte): guard cursor.take(word: CollectionOfOne(byte)) else { return nil }
            case .directive(let letter): guard fields.read(letter, from: &cursor) else { return nil }
            }
        }
        return cursor.isAtEnd ? fields.resolved : nil
    }

    private struct Fields {
        var time = CivilTime()
        var dayOfYear: Int?
        var hourOfTwelve: Int?
        var isAfternoon = false

        mutating func read(_ letter: Unicode.Scalar, from cursor: inout TextCursor) -> Bool {
            cursor.skipSpaces()
            switch letter {
            case "Y": return set(&time.year, cursor.number(digits: 4...4))
            case "y": return set(&time.year, cursor.twoDigitYear())
            case "m": return set(&time.month, cursor.number(digits: 1...2))
            case "b", "B", "h": return set(&time.month, cursor.month())
            case "d", "e": return set(&time.day, cursor.number(digits: 1...2))
            case "H", "k": return set(&time.hour, cursor.number(digits: 1...2))
            case "M": return set(&time.minute, cursor.number(digits: 1...2))
            case "S": return set(&time.second, cursor.number(digits: 1...2))
            case "f": return set(&time.microsecond, cursor.microseconds())
            case "a", "A": return cursor.weekday()
            case "j":
                dayOfYear = cursor.number(digits: 1...3)
                return dayOfYear != nil
            case "I", "l":
                hourOfTwelve = cursor.number(digits: 1...2)
                return (1...12).contains(hourOfTwelve ?? 0)
            case "p":
                isAfternoon = cursor.take(word: "pm")
                return isAfternoon || cursor.take(word: "am")
            case "s":
                let sign = cursor.sign() ?? 1
                guard let count = cursor.number(digits: 1...12) else { return false }
                let (days, seconds) = (sign * count).floorDivided(by: 86400)
                time = CivilTime(daysSince1970: days)
                (time.hour, time.minute, time.second, time.offset) = (
                    seconds / 3600, seconds / 60 % 60, seconds % 60, 0
                )
                return true
            case "Z": return time.readZone(&cursor)
            default:
                time.offset = cursor.offset()
                return time.offset != nil
            }
        }

        var resolved: CivilTime? {
            var time = time
            if let hourOfTwelve { time.hour = hourOfTwelve % 12 }
            if isAfternoon, time.hour < 12 { time.hour += 12 }
            if let dayOfYear {
                let day = CivilTime(daysSince1970: CivilTime.daysSince1970(year: time.year, month: 1, day: dayOfYear))
                guard day.year == time.year else { return nil }
                (time.month, time.day) = (day.month, day.day)
            }
            return time
        }
    }
}

private func set(_ field: inout Int, _ number: Int?) -> Bool {
    field = number ?? field
    return number != nil
}
