import SyncdModel

/// A column of the row that some to-ones lead to from a parent, as in `{$parent.repo.name}`.
package struct ParentLookup: Sendable, Equatable {
    package static let depthLimit = 16

    /// `repo.name`
    package let name: String
    /// The to-ones to follow, each an index into the relationships of the entity before.
    package let relationships: [Int]
    /// The entity that each of them leads to.
    package let entities: [Int]
    package let column: Column

    package init(name: String, relationships: [Int], entities: [Int], column: Column) {
        (self.name, self.relationships, self.entities, self.column) = (name, relationships, entities, column)
    }

    /// An expression for a query of the parent's table. It is null where a to-one is.
    func sql(from parent: Int, layout: Layout) -> String {
        var (tables, conditions): ([String], [String]) = ([], [])
        var (entity, alias) = (parent, layout.table(parent))
        for (step, (relationship, target)) in zip(relationships, entities).enumerated() {
            tables.append("\(layout.table(target)) AS _\(step)")
            if case .columns(let near, let far) = layout.join(entity, relationship) {
                conditions += zip(near, far).map { "\(alias).\($0) = _\(step).\($1)" }
            }
            (entity, alias) = (target, "_\(step)")
        }
        return """
            (SELECT \(alias).\(layout.names([column]).joined()) FROM \(tables.joined(separator: ",")) \
            WHERE \(conditions.joined(separator: " AND ")))
            """
    }
}
