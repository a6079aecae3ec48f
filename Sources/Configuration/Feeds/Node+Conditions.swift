import SyncEngine
import SyncdJSONStream

/// An entry of a `where`.
struct WrittenCondition {
    let subject: Node
    /// Scalars.
    let values: [Node]
    let isNegated: Bool
}

extension Node {
    func conditions() -> [WrittenCondition] {
        (entries("a mapping such as `{type: stop}`") ?? []).compactMap { entry in
            var wanted = entry
            if entry.isMapping {
                guard let section = Section<ConditionKey>(entry, "a value") else { return nil }
                guard let negated = section.written(.not) else {
                    return !section.strays.isEmpty ? nil : entry.expected("a value, a list of values, or `{not: …}`")
                }
                wanted = negated
            }
            guard !wanted.items.isEmpty, wanted.items.allSatisfy({ !$0.isList && !$0.isMapping }) else {
                return wanted.expected("a value, or a list of at least one")
            }
            return WrittenCondition(subject: entry.keyNode, values: wanted.items, isNegated: entry.isMapping)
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
