import Bytes
import JSONStream

extension Failure.Code {
    package static let badValue = Self(rawValue: "bad_value")
}

extension ValueConverter {
    /// Says what is wrong with a scalar. Where it is ambiguous, the hint names the option that settles it.
    package func explain(_ fault: ConversionFault, in scalar: Scalar) -> Failure {
        let shown =
            switch scalar.kind {
            case .array: "an array"
            case .object: "an object"
            case .string: scalar.text.quoted
            case .null, .boolean, .number: scalar.text.excerpt()
            }
        switch fault {
        case .notWhole:
            return Failure(.badValue, "\(shown) is not a whole number")
        case .outOfRange where attribute.type == .timestamp || attribute.type == .date:
            let hint = reading.timeFormat == nil ? nil : "Check that `format` names the right unit."
            return Failure(.badValue, "\(shown) lies outside the years 0 to 9999", hint: hint)
        case .outOfRange:
            return Failure(.badValue, "\(shown) is too large for \(expected)")
        case .noSuchTime:
            return Failure(.badValue, "\(shown) names a day or a time that does not exist")
        case .hasTimeOfDay:
            return Failure(.badValue, "\(shown) is more than a date", hint: "The type `timestamp` keeps the time too.")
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
            guard case .pattern(let pattern) = reading.timeFormat else { return "a \(attribute.type.rawValue)" }
            return "a \(attribute.type.rawValue) in the format \"\(pattern)\""
        }
    }

    private func hint(for scalar: Scalar) -> String? {
        if scalar.kind == .array || scalar.kind == .object { return "The type `json` can hold it." }
        let text = scalar.text.trimmed
        let hasDigits = text.contains(where: \.isASCIIDigit)
        switch attribute.type {
        case .integer where hasDigits, .real where hasDigits:
            guard text.allSatisfy({ "0123456789+-.,' _".utf8.contains($0) || $0 >= 0x80 }) else { return nil }
            return "Say what its marks mean with `decimal` or `thousands` in the map, as in `decimal: \",\"`."
        case .timestamp where hasDigits, .date where hasDigits:
            guard reading.timeFormat == nil else { return nil }
            return DecimalNumber(text) == nil
                ? "Say how it is written with `format` in the map, as in `format: \"%d/%m/%Y\"`."
                : "Say what it counts with `format` in the map: epoch_s, epoch_ms or epoch_us."
        case .text, .json, .enumeration:
            return nil
        default:
            return scalar.kind == .string ? "If it stands for no value, list it under `nulls` in the map." : nil
        }
    }
}
