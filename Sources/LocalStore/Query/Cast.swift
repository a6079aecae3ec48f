import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// Converts stored values to another type: as a feed's would be, except that a number rounds and a time is cut.
struct Cast {
    private let source: Attribute
    private let target: Attribute

    init(from source: AttributeType, to target: AttributeType) {
        self.source = Attribute(name: "", type: source)
        self.target = Attribute(name: "", type: target)
    }

    func apply(_ view: ValueView) throws -> Value {
        let value = Value(view)
        switch (source.type, target.type, value) {
        case (.text, .text, .integer), (.text, .text, .real):
            return view.withText { .text($0.array) }
        case (_, source.type, _), (.json, .text, .text):
            return value
        case (_, .integer, .real(let number)):
            if let whole = Int64(exactly: number.rounded(.toNearestOrEven)) { return .integer(whole) }
        case (_, .real, .integer(let number)):
            return .real(Double(number))
        case (_, .boolean, .integer(let number)):
            return Value(number != 0)
        case (.timestamp, .date, .text(let text)):
            return .text(Array(text.prefix { $0 != UInt8(ascii: "T") }))
        case (.text, .json, .text(let text)):
            if let literal = try? JSONLiteral(parsing: text), let json = try? target.value(from: literal) {
                return json
            }
        default:
            if let converted = try? target.value(converting: value, from: source) { return converted }
        }
        throw Failure(.badCast, "\(view.withText { $0.quoted }) cannot be cast to \(target.type.rawValue)")
    }
}
