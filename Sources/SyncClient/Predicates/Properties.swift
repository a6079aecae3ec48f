import FoundationEssentials

extension PredicateExpressions.Variable: Translatable {
    func term(in scope: Scope) throws -> Term { try scope.term(of: key) }
}

extension PredicateExpressions.KeyPath: Translatable {
    func term(in scope: Scope) throws -> Term {
        try scope.term(for: root).map { owner in
            if let term = try property(of: owner, depth: scope.depth) { return term }
            let names: [CommonKeyPathKind?: String] = [
                .collectionCount: "count", .collectionFirst: "first", .bidirectionalCollectionLast: "last",
            ]
            throw CacheError.untranslatable(
                expression: names[kind].map { "\(owner).\($0)" } ?? "\(owner)[keyPath: \(keyPath)]",
                reason: "it knows only attributes, relationships, `isEmpty` and the `count` of a to-many")
        }
    }

    private func property(of owner: Term, depth: Int) throws -> Term? {
        switch owner {
        case .constant(let constant):
            return constant.value(as: Root.Output.self).map { .constant(Constant($0[keyPath: keyPath])) }
        case .row(let place): return member(at: place)
        case .rows(let rows) where kind == .collectionIsEmpty:
            return .condition(try rows.number(atLeast: 1, depth: depth).negated)
        case .rows(let rows) where kind == .collectionCount: return .count(rows, depth: depth)
        case .column where kind == .collectionIsEmpty: return .condition(try owner.compared(.equal, with: Constant("")))
        case .column:
            // An enum has few values, so any property of it can be worked out for each.
            guard let cases = (Root.Output.self as? any CaseIterable.Type).flatMap({ Self.cases(of: $0) }),
                let last = try cases.last.flatMap({ try property(of: .constant($0), depth: depth) })
            else { return nil }
            return try cases.dropLast().reduce(last) { rest, choice in
                let value = try property(of: .constant(choice), depth: depth) ?? .none
                return .choice(try owner.compared(.equal, with: choice), value, rest)
            }
        default: return nil
        }
    }

    private static func cases<Choice: CaseIterable>(of type: Choice.Type) -> [Constant]? {
        Constant(Choice.allCases).elements
    }

    private func member(at place: Place) -> Term? {
        switch place.model.member(at: keyPath) {
        case .column(let column):
            let type = (Output.self as? any OptionalValue.Type)?.wrappedType ?? Output.self
            let value = Term.column(place, column, holding: type)
            return column.isOptional ? .choice(place.test(column, .isPresent), value, .none) : value
        case .relationship(let relationship):
            return switch relationship.kind {
            case .many: .rows(Rows(owner: place, relationship: relationship))
            case .required: .row(place.following(relationship))
            case .optional: .choice(place.has(relationship), .row(place.following(relationship)), .none)
            }
        case .relatedColumn, nil: return nil
        }
    }
}
