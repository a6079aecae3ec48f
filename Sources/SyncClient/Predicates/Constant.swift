import FoundationEssentials

/// A literal or captured value, with its optionals unwrapped. A predicate can capture any type, so it is erased here.
struct Constant: CustomStringConvertible {
    private let wrapped: Any?

    static var none: Constant { Constant(Int?.none) }

    init<Value>(_ value: Value) {
        if let optional = value as? any OptionalValue { wrapped = optional.constant?.wrapped } else { wrapped = value }
    }

    var isNil: Bool { wrapped == nil }

    var description: String { wrapped.map { ($0 as? String)?.debugDescription ?? "\($0)" } ?? "nil" }

    func value<Value>(as type: Value.Type) -> Value? { wrapped as? Value }

    var elements: [Constant]? {
        func list(_ sequence: some Sequence) -> [Constant] { sequence.map { Constant($0) } }
        return value(as: (any Sequence).self).map { list($0) }
    }

    /// How the daemon spells it, or nil if no column holds exactly this.
    var text: String? {
        switch wrapped {
        case let text as String: text
        case let text as Substring: String(text)
        case let number as Int: number.description
        case let number as Double: number.isFinite ? number.description : nil
        case let flag as Bool: flag.description
        case let day as Day: day.description
        case let choice as any RawRepresentable: choice.rawValue as? String
        default: nil
        }
    }
}

protocol OptionalValue {
    static var wrappedType: Any.Type { get }
    var constant: Constant? { get }
}

extension Optional: OptionalValue {
    static var wrappedType: Any.Type { Wrapped.self }
    var constant: Constant? { map { Constant($0) } }
}

/// A captured range, as the comparisons that a value in it passes.
protocol Bounded {
    var bounds: [(Comparison, Constant)] { get }
}

extension Range: Bounded {
    var bounds: [(Comparison, Constant)] { [(.atLeast, Constant(lowerBound)), (.less, Constant(upperBound))] }
}

extension ClosedRange: Bounded {
    var bounds: [(Comparison, Constant)] { [(.atLeast, Constant(lowerBound)), (.atMost, Constant(upperBound))] }
}

extension PartialRangeFrom: Bounded {
    var bounds: [(Comparison, Constant)] { [(.atLeast, Constant(lowerBound))] }
}

extension PartialRangeUpTo: Bounded {
    var bounds: [(Comparison, Constant)] { [(.less, Constant(upperBound))] }
}

extension PartialRangeThrough: Bounded {
    var bounds: [(Comparison, Constant)] { [(.atMost, Constant(upperBound))] }
}
