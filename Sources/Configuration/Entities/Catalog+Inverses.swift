import SyncdModel

extension Catalog {
    /// A relationship, by its place in the model.
    struct End: Hashable {
        let entity: Int
        let index: Int
    }

    subscript(end: End) -> Relationship {
        get { model.entities[end.entity].relationships[end.index] }
        set { model.entities[end.entity].relationships[end.index] = newValue }
    }

    func section(of end: End) -> Section<RelationshipKey>? { sources[end.entity].relationshipSections[end.index] }

    func isDoubtful(_ end: End) -> Bool { sources[end.entity].doubtful.contains(.relationship(end.index)) }

    private func node(of end: End) -> Node { sources[end.entity].relationships[end.index] }

    private func title(_ end: End) -> String { "\(model.entities[end.entity].name).\(self[end].name)" }

    /// Pairs the relationships that name an inverse, then those for which only one can be meant.
    mutating func resolveInverses() {
        let all = sources.indices.flatMap { entity in
            sources[entity].relationships.indices.map { End(entity: entity, index: $0) }
        }
        let ends = all.filter { self[$0].isStored && !isDoubtful($0) }
        // An error in one of an entity's relationships may be why another is left without its inverse.
        var unsure = Set(all.filter { isDoubtful($0) || section(of: $0)?.strays.isEmpty == false }.map(\.entity))
        unsure.formUnion(sources.indices.filter { !sources[$0].isComplete })
        var failed: Set<Set<Int>> = []
        func pair(of end: End) -> Set<Int> { [end.entity, self[end].target] }

        for end in ends {
            guard let node = section(of: end)?[.inverse], !pairStated(end, node) else { continue }
            failed.insert(pair(of: end))
        }
        let unpaired = ends.filter { self[$0].inverse == nil && section(of: $0)?.written(.inverse) == nil }
        for (entities, group) in Dictionary(grouping: unpaired, by: pair) {
            if failed.contains(entities) || !entities.isDisjoint(with: unsure) || !infer(among: group) {
                failed.insert(entities)
            }
        }
        for end in ends where !failed.contains(pair(of: end)) { checkRequired(end) }
        unresolved = failed
    }

    private mutating func link(_ end: End, _ other: End) {
        self[end].inverse = other.index
        self[other].inverse = end.index
    }

    private mutating func pairStated(_ end: End, _ node: Node) -> Bool {
        let target = self[end].target
        guard let field = field(named: node, in: target) else { return false }
        guard case .relationship(let index) = field, isStored(field, in: target) else {
            node.report("an inverse is a stored relationship, and \(describe(field, in: target))")
            return false
        }
        let other = End(entity: target, index: index)
        if self[end].inverse == index { return true }
        let stated = section(of: other)?.written(.inverse)
        if self[other].target != end.entity {
            node.report(
                "`\(title(other))` leads to `\(model.entities[self[other].target].name)`, "
                    + "so it cannot be the inverse of `\(title(end))`")
        } else if let taken = self[other].inverse {
            node.report("`\(title(other))` is already the inverse of `\(title(End(entity: end.entity, index: taken)))`")
        } else if let stated, stated.isNull || stated.scalar != self[end].name {
            // If what the other side states names nothing, that is the error, and it is reported there.
            guard stated.isNull || stated.scalar.flatMap({ sources[end.entity].fields[$0] }) != nil else {
                return false
            }
            node.report("`\(title(other))` states another `inverse` than `\(self[end].name)`. The two sides must agree")
        } else {
            link(end, other)
            return true
        }
        return false
    }

    /// `group` is all that is unpaired between two entities, or from one to itself.
    private mutating func infer(among group: [End]) -> Bool {
        func candidates(for end: End) -> [End] { group.filter { $0 != end && $0.entity == self[end].target } }
        guard let first = group.first, let second = candidates(for: first).first else { return true }
        guard group.count == 2 else {
            let end = candidates(for: first).count > 1 ? first : second
            node(of: end).reportKey(
                "the inverse of `\(title(end))` could be \(alternatives(candidates(for: end).map { self[$0].name })). "
                    + "Say which with `inverse: NAME`, or write `inverse: null` on those that have none")
            return false
        }
        if let required = group.first(where: { self[$0].isRequired }) {
            let other = required == first ? second : first
            node(of: required).reportKey(
                "`\(title(required))` is required, so its inverse is not inferred. Add `inverse: \(self[other].name)`")
            return false
        }
        link(first, second)
        return true
    }

    /// Under any other rule, deleting the target would leave a row without what it requires.
    private func checkRequired(_ end: End) {
        let relationship = self[end]
        guard relationship.isRequired, !relationship.isToMany else { return }
        let need = "`\(title(end))` is required, so it needs an inverse whose rule is `cascade` or `deny`"
        guard let inverse = relationship.inverse.map({ End(entity: relationship.target, index: $0) }) else {
            node(of: end).reportKey(
                "\(need). Give `\(model.entities[relationship.target].name)` a relationship "
                    + "`{to: \(model.entities[end.entity].name), many: true, inverse: \(relationship.name), delete: cascade}`"
            )
            return
        }
        guard self[inverse].deleteRule != .cascade, self[inverse].deleteRule != .deny else { return }
        node(of: end).reportKey("\(need). Write `delete: cascade` or `delete: deny` on `\(title(inverse))`")
    }
}
