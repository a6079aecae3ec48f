import SyncdBytes
import SyncdJSONStream

extension Failure.Code {
    package static let badValue = Self(rawValue: "bad_value")
}

extension ValueConverter {
    /// Says what is wrong with a scalar. Where it is ambiguous, the hint names the option that settles it.
    package func explain(_ fault: ConversionFault, in scalar: Scalar) -> Failure {
        let shown =
            switch scalar.kind {
            case .array: "the array \(scalar.text.excerpt())"
            case .object: "the object \(scalar.text.excerpt())"
            case .string: scalar.text.quoted
            case .null, .boolean, .number: scalar.text.excerpt()
            }
        switch fault {
        case .notWhole:
            return Failure(.badValue, "\(shown) is not a whole number")
        case .ambiguousPoint:
            let grouping = "If the point groups thousands, set `thousands: \".\", decimal: \",\"` in the map"
            guard DecimalNumber(scalar.text.trimmed)?.scaled()?.isExact == true else {
                return Failure(.badValue, "\(shown) is not a whole number", hint: grouping + ".")
            }
            return Failure(
                .badValue, "\(shown) can be read as two different integers",
                hint: grouping + ", and if not, `decimal: \".\"`.")
        case .outOfRange where attribute.type == .timestamp || attribute.type == .date:
            let hint = reading.timeFormat == nil ? nil : "Check that `format` names the right unit."
            return Failure(.badValue, "\(shown) lies outside the years 0 to 9999", hint: hint)
        case .outOfRange:
            return Failure(.badValue, "\(shown) is too large for \(expected)")
        case .noSuchTime:
            return Failure(.badValue, "\(shown) names a day or a time that does not exist")
        case .hasTimeOfDay:
            return Failure(.badValue, "\(shown) is more than a date", hint: "The type `timestamp` keeps the time too.")
        case .unknownZone:
            return Failure(
                .badValue, "\(shown) has letters that are not the abbreviation of a known zone",
                hint: "Name the zone that uses them with `zone` in the map, or say how it is written with `format`.")
        case .wrongType:
            return Failure(.badValue, "\(shown) is not \(expected)", hint: hint(for: scalar))
        }
    }

    private var expected: String {
        switch attribute.type {
        case .text: return "text"
        case .json: return "JSON"
        case .integer: return "an integer"
        case .real: return "a real number"
        case .boolean: return "a boolean"
        case .enumeration:
            return "one of " + attribute.values.prefix(20).joined(separator: ", ")
                + (attribute.values.count > 20 ? ", …" : "")
        case .timestamp, .date:
            let patterns = (reading.timeFormat?.alternatives ?? []).compactMap { format -> String? in
                if case .pattern(let pattern) = format { "\"\(pattern)\"" } else { nil }
            }
            return "a \(attribute.type.rawValue)"
                + (patterns.isEmpty ? "" : " in the format " + patterns.joined(separator: " or "))
        }
    }

    private func hint(for scalar: Scalar) -> String? {
        if scalar.kind == .array || scalar.kind == .object { return "The type `json` can hold it." }
        let text = scalar.text.trimmed
        let hasDigits = text.contains(where: \.isASCIIDigit)
        switch attribute.type {
        case .integer where hasDigits, .real where hasDigits:
            guard text.allSatisfy({ "0123456789+-.,' _".utf8.contains($0) || $0 >= 0x80 }) else { return nil }
            return marksHint
        case .timestamp where hasDigits, .date where hasDigits:
            return reading.timeFormat == nil ? Self.formatHint(for: text) : nil
        case .boolean:
            return "A boolean is true or false, 1 or 0, yes or no, y or n. The type `enum` takes other values, "
                + "and `nulls` in the map lists those that stand for none."
        case .text, .json, .enumeration:
            return nil
        default:
            return scalar.kind == .string ? "If it stands for no value, list it under `nulls` in the map." : nil
        }
    }

    private var marksHint: String {
        guard reading.thousands != nil || reading.decimal != nil else {
            return "Say what its marks mean with `decimal` or `thousands` in the map, as in `decimal: \",\"` for 1,5 "
                + "or `thousands: \",\"` for 1,200.5."
        }
        let thousands = reading.thousands.map { "`thousands: \($0.withSlice(\.quoted))`" } ?? "no `thousands`"
        return "Its marks do not fit the map, which has \(thousands) and "
            + "`decimal: \((reading.decimal ?? ".").withSlice(\.quoted))`."
    }

    /// An epoch format reads any number, so following a wrong hint to one would store a wrong time unseen.
    private static func formatHint(for text: ByteSlice) -> String {
        guard DecimalNumber(text) != nil else {
            return "Say how it is written with `format` in the map, as in `format: \"%d/%m/%Y\"`."
        }
        let epochs = "epoch_s, epoch_ms or epoch_us"
        if let pattern = compactPattern(of: text) {
            // Seconds since 1970 have ten digits too.
            return "If it starts with the year, set `format: \"\(pattern)\"` in the map"
                + (text.count == 10 ? ", and if it counts seconds, `format: epoch_s`." : ".")
        }
        // As a count, a number this short would be a time before 1974.
        guard text.count > 8 else {
            return "Say how it is written with `format` in the map: a pattern such as \"%d%m%Y\" for a date "
                + "without marks, or \(epochs) for a count since 1970."
        }
        return "Say what it counts with `format` in the map: \(epochs)."
    }

    /// The pattern by which digits alone, such as 20250304, are a time in the years 1800 to 2199.
    private static func compactPattern(of text: ByteSlice) -> String? {
        let patterns = [4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"]
        guard let pattern = patterns[text.count], let time = (try? TimePattern(pattern))?.read(text) else { return nil }
        return time.exists && (1800..<2200).contains(time.year) ? pattern : nil
    }
}
