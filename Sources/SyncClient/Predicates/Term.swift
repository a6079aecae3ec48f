/// What a part of a predicate stands for, before any row is known. An optional is a choice with nil on one side.
indirect enum Term {
    case constant(Constant)
    case condition(Condition)
    /// A column that is not null.
    case column(Place, Column, holding: Any.Type)
    /// A row that is there.
    case row(Place)
    case rows(Rows)
    case count(Rows, depth: Int)
    case range(Term, Term, isClosed: Bool)
    case choice(Condition, Term, Term)

    static var none: Term { .constant(.none) }

    static func either(_ test: Condition, _ yes: Term, _ no: Term) -> Term {
        test == .always ? yes : test == .never ? no : .choice(test, yes, no)
    }

    var isNil: Bool { if case .constant(let constant) = self { constant.isNil } else { false } }

    /// Transforms each side of the choices.
    func map(_ transform: (Term) throws -> Term) rethrows -> Term {
        guard case .choice(let test, let yes, let no) = self else { return try transform(self) }
        return .choice(test, try yes.map(transform), try no.map(transform))
    }

    /// Tests each side of the choices.
    func condition(_ test: (Term) throws -> Condition) rethrows -> Condition {
        guard case .choice(let choice, let yes, let no) = self else { return try test(self) }
        return .choice(choice, try yes.condition(test), try no.condition(test))
    }

    var isPresent: Condition { condition { Condition(!$0.isNil) } }

    /// This without the sides that are nil, or nil if all are.
    var unwrapped: Term? {
        guard case .choice(let test, let yes, let no) = self else { return isNil ? nil : self }
        guard let left = yes.unwrapped else { return no.unwrapped }
        return no.unwrapped.map { .choice(test, left, $0) } ?? left
    }

    /// For a term of type `Bool`.
    func isTrue() throws -> Condition {
        try condition { term in
            switch term {
            case .condition(let condition): condition
            case .constant(let constant): Condition(constant.value(as: Bool.self) == true)
            default: try term.compared(.equal, with: Constant(true))
            }
        }
    }
}

extension Term: CustomStringConvertible {
    /// For errors, in the daemon's names.
    var description: String {
        switch self {
        case .constant(let constant): constant.description
        case .condition: "(…)"
        case .column(let place, let column, _): "\(place.name).\(column.name)"
        case .row(let place): place.name
        case .rows(let rows): "\(rows.owner.name).\(rows.relationship.name)"
        case .count(let rows, _): "\(Term.rows(rows)).count"
        case .range(let lower, let upper, let isClosed): "(\(lower)\(isClosed ? "..." : "..<")\(upper))"
        case .choice(_, let yes, let no): no.isNil ? yes.description : "(… ? \(yes) : \(no))"
        }
    }
}

/// A row that a closure's parameter reaches through to-ones.
struct Place {
    let variable: Int
    let model: any CachedModel.Type
    let name: String
    var path: [Relationship] = []

    func following(_ toOne: Relationship) -> Place {
        Place(variable: variable, model: toOne.target, name: "\(name).\(toOne.name)", path: path + [toOne])
    }

    func test(_ column: Column, _ test: Condition.Test) -> Condition {
        reaching(test == .isPresent && !column.isOptional ? .always : .test(variable: variable, column, test))
    }

    func has(_ relationship: Relationship, atLeast count: Int = 1, where inner: Condition = .always) -> Condition {
        inner == .never ? .never : reaching(.exists(variable: variable, relationship, atLeast: count, inner))
    }

    private func reaching(_ condition: Condition) -> Condition {
        path.reversed().reduce(condition) { .exists(variable: variable, $1, atLeast: 1, $0) }
    }
}

/// The rows of a to-many that pass some closures.
struct Rows {
    let owner: Place
    let relationship: Relationship
    /// Each is given the row, and the depth of its variable.
    var filters: [(Term, Int) throws -> Condition] = []

    func filtered(by filter: @escaping (Term, Int) throws -> Condition) -> Rows {
        Rows(owner: owner, relationship: relationship, filters: filters + [filter])
    }

    func number(atLeast count: Int, depth: Int) throws -> Condition {
        guard count > 0 else { return .always }
        let row = Place(variable: depth + 1, model: relationship.target, name: relationship.target.entity)
        let inner = Condition.and(try filters.map { try $0(.row(row), row.variable) })
        let outer = inner.tests(outside: row.variable)
        guard outer.count <= Condition.outerTestLimit else {
            throw CacheError.untranslatable(
                expression: "\(Term.rows(self))",
                reason: "its closure has too many tests of outer rows, and the limit is \(Condition.outerTestLimit)")
        }
        return inner.split(on: outer[...]) { owner.has(relationship, atLeast: count, where: $0) }
    }
}
