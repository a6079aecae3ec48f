import FoundationEssentials

/// What is known at one point of a predicate.
struct Scope {
    /// The number of the innermost variable that stands for a row.
    private(set) var depth = 0
    /// What holds whenever Swift would evaluate this point, by the left sides of `&&`, `||` and `?:`.
    private(set) var known = Condition.always
    private var terms: [PredicateExpressions.VariableID: Term] = [:]
    private var constants = PredicateBindings()

    func term(for expression: some PredicateExpression) throws -> Term {
        // What needs no row is a constant, whatever it is made of.
        do { return .constant(Constant(try expression.evaluate(constants))) } catch {
            if let translatable = expression as? any Translatable { return try translatable.term(in: self) }
            let kind = "\(type(of: expression))".prefix { $0 != "<" }
            throw CacheError.untranslatable(expression: "\(expression)", reason: "it has nothing like \(kind)")
        }
    }

    func condition(for expression: some PredicateExpression) throws -> Condition { try term(for: expression).isTrue() }

    func term(of variable: PredicateExpressions.VariableID) throws -> Term {
        if let term = terms[variable] { return term }
        throw CacheError.untranslatable(expression: "\(variable)", reason: "the variable is of another predicate")
    }

    func binding<Value>(_ variable: PredicateExpressions.Variable<Value>, to term: Term, depth: Int? = nil) -> Scope {
        var scope = self
        scope.depth = depth ?? self.depth
        scope.terms[variable.key] = term
        if case .constant(let constant) = term, let value = constant.value(as: Value.self) {
            scope.constants = constants.binding(variable, to: value)
        }
        return scope
    }

    func assuming(_ condition: Condition) -> Scope {
        var scope = self
        scope.known = .and([known, condition])
        return scope
    }

    /// Whether `test` gives `wanted` for some element of a to-many or of a captured collection.
    func some<Element>(
        of sequence: some PredicateExpression, _ variable: PredicateExpressions.Variable<Element>,
        _ test: some PredicateExpression, is wanted: Bool
    ) throws -> Condition {
        let passes = { (element: Term, depth: Int) in
            let condition = try binding(variable, to: element, depth: depth).condition(for: test)
            return wanted ? condition : condition.negated
        }
        return try term(for: sequence).condition { list in
            if case .rows(let rows) = list { return try rows.filtered(by: passes).number(atLeast: 1, depth: depth) }
            guard case .constant(let constant) = list, let elements = constant.elements else {
                throw CacheError.untranslatable(
                    expression: "\(list)", reason: "a closure runs only over a to-many or a captured collection")
            }
            return .or(try elements.map { try passes(.constant($0), depth) })
        }
    }
}

/// A kind of expression that can mention a row.
protocol Translatable {
    func term(in scope: Scope) throws -> Term
}

extension Condition {
    init<Model: CachedModel>(_ predicate: Predicate<Model>) throws(CacheError) {
        let row = Term.row(Place(variable: 0, model: Model.self, name: Model.entity))
        do { self = try Scope().binding(predicate.variable, to: row).condition(for: predicate.expression) } catch {
            throw error as? CacheError ?? .untranslatable(expression: "\(predicate)", reason: "\(error)")
        }
    }
}
