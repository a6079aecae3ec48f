import FoundationEssentials

// What the read grammar lacks, with errors that spell the expression as it was written.

extension Scope {
    fileprivate func refuseArithmetic(
        _ left: some PredicateExpression, _ symbol: String, _ right: some PredicateExpression
    ) throws -> Never {
        throw CacheError.untranslatable(
            expression: "\(try term(for: left)) \(symbol) \(try term(for: right))",
            reason: "it does no arithmetic on rows, so move that to the other side of the comparison")
    }
}

extension PredicateExpressions.Arithmetic: Translatable {
    func term(in scope: Scope) throws -> Term {
        try scope.refuseArithmetic(lhs, op == .add ? "+" : op == .subtract ? "-" : "*", rhs)
    }
}

extension PredicateExpressions.IntDivision: Translatable {
    func term(in scope: Scope) throws -> Term { try scope.refuseArithmetic(lhs, "/", rhs) }
}

extension PredicateExpressions.FloatDivision: Translatable {
    func term(in scope: Scope) throws -> Term { try scope.refuseArithmetic(lhs, "/", rhs) }
}

extension PredicateExpressions.IntRemainder: Translatable {
    func term(in scope: Scope) throws -> Term { try scope.refuseArithmetic(lhs, "%", rhs) }
}

extension PredicateExpressions.UnaryMinus: Translatable {
    func term(in scope: Scope) throws -> Term {
        throw CacheError.untranslatable(
            expression: "-\(try scope.term(for: wrapped))", reason: "it does no arithmetic on rows")
    }
}

extension PredicateExpressions.StringContainsRegex: Translatable {
    func term(in scope: Scope) throws -> Term {
        throw CacheError.untranslatable(
            expression: "\(try scope.term(for: subject)).contains(/\(try scope.term(for: regex))/)",
            reason: "its regular expressions are not Swift's")
    }
}
