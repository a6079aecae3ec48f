import SyncdLocalStore
import SyncdModel

extension Condition {
    /// A test of a column that a view computes: its numbers compare as numbers, and its text as text.
    init(computed term: Term, _ check: Check) {
        func test(_ check: Check) -> Condition { .test(term, check, isNegated: false) }
        func either(_ ofNumber: Check, _ ofText: Check) -> Condition {
            // SQLite sorts every number before any text.
            let isNumber = test(.compare(.less, .text([])))
            return .any([.all([isNumber, test(ofNumber)]), .all([isNumber.negated, test(ofText)])])
        }
        switch check {
        case .compare(.distinct, let value):
            self = .any([test(.isNull), Condition(computed: term, .compare(.unequal, value))])
        case .compare(let comparison, .text(let text)):
            self = either(.compare(comparison, Value.text(text).asNumber), check)
        case .oneOf(let values):
            self = either(.oneOf(values.map(\.asNumber)), check)
        default:
            self = test(check)
        }
    }
}

extension Value {
    /// Itself, if it spells no number.
    fileprivate var asNumber: Value {
        guard case .text(let bytes) = self else { return self }
        let text = String(decoding: bytes, as: UTF8.self)
        if let whole = Int64(text) { return .integer(whole) }
        guard let real = Double(text), real.isFinite else { return self }
        return .real(real)
    }
}
