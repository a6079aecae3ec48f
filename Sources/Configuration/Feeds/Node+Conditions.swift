import SyncEngine
import SyncdJSONStream

/// An entry of a `where`, or of any other mapping of conditions.
struct WrittenCondition {
    let subject: Node
    /// Scalars.
    var values: [Node] = []
    var contained: String?
    var isNegated = false
}

extension Node {
    func conditions() -> [WrittenCondition] {
        (entries("a mapping such as `{type: stop}`") ?? []).compactMap {
            $0.condition(WrittenCondition(subject: $0.keyNode))
        }
    }

    func pathConditions(from origin: PathOrigin) -> [PathCondition] {
        conditions().compactMap { condition in
            condition.subject.path(from: origin).map {
                PathCondition(
                    path: $0, values: condition.values.flatMap(\.spellings), isNegated: condition.isNegated,
                    contained: condition.contained)
            }
        }
    }

    /// The same, where no condition at all would hold for everything.
    func somePathConditions(from origin: PathOrigin) -> [PathCondition] {
        if isMapping, entries("")?.isEmpty == true {
            report("\(cited(key)) needs a condition, as in `{status: failed}`")
        }
        return pathConditions(from: origin)
    }

    /// A path, or conditions.
    func pathTest(from origin: PathOrigin = .document) -> PathTest? {
        isMapping ? .all(somePathConditions(from: origin)) : path(from: origin).map(PathTest.flag)
    }

    private func condition(_ start: WrittenCondition) -> WrittenCondition? {
        var condition = start
        guard isMapping else {
            guard !items.isEmpty, items.allSatisfy({ !$0.isList && !$0.isMapping }) else {
                return expected("a value, or a list of at least one")
            }
            condition.values = items
            return condition
        }
        guard let section = Section<ConditionKey>(self, "a value") else { return nil }
        switch (section.written(.not), section.written(.contains)) {
        case (let negated?, nil) where !start.isNegated:
            condition.isNegated = true
            return negated.condition(condition)
        case (nil, let wanted?):
            condition.contained = wanted.text().flatMap { $0.isEmpty ? wanted.expected("text that is not empty") : $0 }
            return condition
        default:
            let forms = start.isNegated ? " or `{contains: …}`" : ", and else one of `{not: …}` and `{contains: …}`"
            return section.strays.isEmpty ? expected("a value, a list of values" + forms) : nil
        }
    }

    /// What a scalar in a `where` matches. YAML has a meaning for `False` and `NULL`, which may as well be words.
    var spellings: [JSONLiteral] {
        switch (literal, scalar) {
        case (.boolean, let word?), (.null, let word?):
            word == word.lowercased() ? [literal] : [literal, .string(word)]
        default: [literal]
        }
    }
}
