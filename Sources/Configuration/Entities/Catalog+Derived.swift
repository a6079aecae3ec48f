import SyncdModel

extension Catalog {
    static let derivedStepLimit = 16

    /// Flattens each derived relationship to the stored ones that it follows.
    mutating func resolveDerivedRelationships() {
        for entity in sources.indices {
            for index in sources[entity].relationships.indices { resolveDerived(entity, index, within: []) }
        }
    }

    /// `within` holds the derived relationships that are waiting for this one.
    private mutating func resolveDerived(_ entity: Int, _ index: Int, within: [End]) {
        let end = End(entity: entity, index: index)
        guard self[end].derivedPath == [], !isDoubtful(end), let node = section(of: end)?[.derived] else { return }
        if let followed = follow(node, from: end, within: within + [end]) {
            self[end] = followed
        } else {
            sources[entity].doubtful.insert(.relationship(index))
        }
    }

    private mutating func follow(_ node: Node, from start: End, within: [End]) -> Relationship? {
        let tooLong = "a derived relationship may follow at most \(Self.derivedStepLimit) others"
        guard let text = node.text("relationships joined by dots, as in `films.characters`") else { return nil }
        guard within.count <= Self.derivedStepLimit else { return node.refuse(tooLong) }
        var result = self[start]
        var path: [Int] = []
        for name in text.split(separator: ".", omittingEmptySubsequences: false) {
            guard let field = field(named: String(name), in: result.target, at: node) else { return nil }
            guard case .relationship(let index) = field else {
                return node.refuse(
                    "a derived relationship follows relationships, and \(cited(String(name))) is an attribute")
            }
            let step = End(entity: result.target, index: index)
            guard !within.contains(step) else { return node.refuse("\(cited(result.name)) is derived from itself") }
            resolveDerived(step.entity, step.index, within: within)
            guard !isDoubtful(step) else { return nil }
            path += self[step].derivedPath ?? [index]
            guard path.count <= Self.derivedStepLimit else { return node.refuse(tooLong) }
            result.target = self[step].target
            result.isToMany = result.isToMany || self[step].isToMany
        }
        result.derivedPath = path
        return result
    }
}
