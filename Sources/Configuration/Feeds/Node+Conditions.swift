import JSONStream
import SyncEngine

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

    /// What a scalar in a `where` matches. `False` is a boolean in YAML, and may as well be meant as that word.
    var spellings: [JSONLiteral] {
        guard case .boolean(let truth) = literal, let scalar, scalar != String(truth) else { return [literal] }
        return [literal, .string(scalar)]
    }
}
