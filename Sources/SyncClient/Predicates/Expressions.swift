import FoundationEssentials

// MARK: Logic

extension PredicateExpressions.Negation: Translatable {
    func term(in scope: Scope) throws -> Term { .condition(try scope.condition(for: wrapped).negated) }
}

extension PredicateExpressions.Conjunction: Translatable {
    func term(in scope: Scope) throws -> Term {
        let left = try scope.condition(for: lhs)
        return .condition(left == .never ? left : .and([left, try scope.assuming(left).condition(for: rhs)]))
    }
}

extension PredicateExpressions.Disjunction: Translatable {
    func term(in scope: Scope) throws -> Term {
        let left = try scope.condition(for: lhs)
        return .condition(left == .always ? left : .or([left, try scope.assuming(left.negated).condition(for: rhs)]))
    }
}

extension PredicateExpressions.Conditional: Translatable {
    func term(in scope: Scope) throws -> Term {
        let condition = try scope.condition(for: test)
        return .either(
            condition, condition == .never ? .none : try scope.assuming(condition).term(for: trueBranch),
            condition == .always ? .none : try scope.assuming(condition.negated).term(for: falseBranch))
    }
}

// MARK: Comparisons

extension PredicateExpressions.Equal: Translatable {
    func term(in scope: Scope) throws -> Term {
        .condition(try scope.term(for: lhs).compared(.equal, with: scope.term(for: rhs)))
    }
}

extension PredicateExpressions.NotEqual: Translatable {
    func term(in scope: Scope) throws -> Term {
        .condition(try scope.term(for: lhs).compared(.equal, with: scope.term(for: rhs)).negated)
    }
}

extension PredicateExpressions.Comparison: Translatable {
    func term(in scope: Scope) throws -> Term {
        let comparison: SyncClient.Comparison =
            switch op {
            case .lessThan: .less
            case .lessThanOrEqual: .atMost
            case .greaterThan: .greater
            case .greaterThanOrEqual: .atLeast
            @unknown default: throw CacheError.untranslatable(expression: "\(op)", reason: "it has no such operator")
            }
        return .condition(try scope.term(for: lhs).compared(comparison, with: scope.term(for: rhs)))
    }
}

extension PredicateExpressions.Range: Translatable {
    func term(in scope: Scope) throws -> Term {
        .range(try scope.term(for: lower), try scope.term(for: upper), isClosed: false)
    }
}

extension PredicateExpressions.ClosedRange: Translatable {
    func term(in scope: Scope) throws -> Term {
        .range(try scope.term(for: lower), try scope.term(for: upper), isClosed: true)
    }
}

extension PredicateExpressions.RangeExpressionContains: Translatable {
    func term(in scope: Scope) throws -> Term { .condition(try scope.term(for: element).isIn(scope.term(for: range))) }
}

extension PredicateExpressions.SequenceContains: Translatable {
    func term(in scope: Scope) throws -> Term {
        .condition(try scope.term(for: element).isIn(scope.term(for: sequence)))
    }
}

// MARK: Text

extension PredicateExpressions.CollectionContainsCollection: Translatable {
    func term(in scope: Scope) throws -> Term {
        let condition = try scope.term(for: base).hasText(scope.term(for: other), atStart: false) { whole, part in
            part.value(as: Other.Output.self).flatMap { whole.value(as: Base.Output.self)?.contains($0) }
        }
        return .condition(condition)
    }
}

extension PredicateExpressions.SequenceStartsWith: Translatable {
    func term(in scope: Scope) throws -> Term {
        let condition = try scope.term(for: base).hasText(scope.term(for: prefix), atStart: true) { whole, part in
            part.value(as: Prefix.Output.self).flatMap { whole.value(as: Base.Output.self)?.starts(with: $0) }
        }
        return .condition(condition)
    }
}

// MARK: Optionals

extension PredicateExpressions.OptionalFlatMap: Translatable {
    func term(in scope: Scope) throws -> Term {
        let optional = try scope.term(for: wrapped)
        guard !(Result.self is any OptionalValue.Type) else {
            throw CacheError.untranslatable(expression: "\(optional)?", reason: "it gives an optional of an optional")
        }
        let inner = scope.assuming(optional.isPresent)
        return try optional.map { $0.isNil ? $0 : try inner.binding(variable, to: $0).term(for: transform) }
    }
}

extension PredicateExpressions.NilCoalesce: Translatable {
    func term(in scope: Scope) throws -> Term {
        try scope.term(for: lhs).map { $0.isNil ? try scope.term(for: rhs) : $0 }
    }
}

extension PredicateExpressions.ForcedUnwrap: Translatable {
    func term(in scope: Scope) throws -> Term {
        let optional = try scope.term(for: inner)
        guard scope.known.implies(optional.isPresent), let value = optional.unwrapped else {
            throw CacheError.untranslatable(
                expression: "\(optional)!", reason: "it can be nil here, so test it with `!= nil` first or use `??`")
        }
        return value
    }
}

// MARK: Lists

extension PredicateExpressions.SequenceContainsWhere: Translatable {
    func term(in scope: Scope) throws -> Term { .condition(try scope.some(of: sequence, variable, test, is: true)) }
}

extension PredicateExpressions.SequenceAllSatisfy: Translatable {
    func term(in scope: Scope) throws -> Term {
        .condition(try scope.some(of: sequence, variable, test, is: false).negated)
    }
}

extension PredicateExpressions.Filter: Translatable {
    func term(in scope: Scope) throws -> Term {
        try scope.term(for: sequence).map { list in
            guard case .rows(let rows) = list else {
                throw CacheError.untranslatable(expression: "\(list).filter", reason: "only a to-many can be filtered")
            }
            return .rows(rows.filtered { try scope.binding(variable, to: $0, depth: $1).condition(for: filter) })
        }
    }
}
