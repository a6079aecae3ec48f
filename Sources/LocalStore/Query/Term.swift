import SyncdModel

/// A value that a row, or a group of rows, has.
package enum Term: Sendable, Equatable {
    /// Of the row itself, or of the row that the to-one embeds `via` lead to.
    case column(QuerySchema.Column, via: [Int])
    indirect case member(Term, path: [JSONStep], asText: Bool)
    indirect case cast(Term, to: AttributeType)
    /// Without an operand it counts rows.
    indirect case aggregate(Aggregate, Term?)

    package var type: AttributeType {
        switch self {
        case .column(let column, _): column.type
        case .member(_, _, let asText): asText ? .text : .json
        case .cast(_, let type): type
        case .aggregate(.count, _): .integer
        case .aggregate(.avg, _): .real
        // A sum of integers can pass 64 bits, so it travels as its digits.
        case .aggregate(.sum, let operand) where operand?.type == .integer: .json
        case .aggregate(_, let operand): operand?.type ?? .integer
        }
    }

    package var isAggregate: Bool {
        switch self {
        case .column, .member: false
        case .cast(let operand, _): operand.isAggregate
        case .aggregate: true
        }
    }

    /// The same value, as seen from the row that these to-one embeds start at.
    package func through(_ embeds: [Int]) -> Term {
        switch self {
        case .column(let column, let via): .column(column, via: embeds + via)
        case .member(let operand, let path, let asText): .member(operand.through(embeds), path: path, asText: asText)
        case .cast(let operand, let type): .cast(operand.through(embeds), to: type)
        case .aggregate(let function, let operand): .aggregate(function, operand?.through(embeds))
        }
    }

    /// Whether it reads a derived attribute.
    var isDerived: Bool {
        switch self {
        case .column(let column, _): column.attribute.derived != nil
        case .member(let operand, _, _), .cast(let operand, _): operand.isDerived
        case .aggregate(_, let operand): operand?.isDerived == true
        }
    }

    /// The column, where this is just one of the row's own.
    var ownColumn: QuerySchema.Column? {
        if case .column(let column, let via) = self, via.isEmpty { column } else { nil }
    }
}

package enum Aggregate: String, Sendable, CaseIterable { case count, sum, avg, min, max }

package enum JSONStep: Sendable, Equatable {
    case key([UInt8])
    /// A negative one counts from the end.
    case index(Int)
}
