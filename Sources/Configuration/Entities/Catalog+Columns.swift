import SyncdLocalStore
import SyncdModel

extension Catalog {
    /// SQLite allows 2,000, and the store's own tables add a few to an entity's.
    static let columnLimit = 1500

    /// Whether `Model.columns(of:)` gives all of the entity's columns.
    func knowsColumns(of entity: Int) -> Bool {
        sources[entity].isComplete
            && sources[entity].doubtful.allSatisfy { if case .attribute = $0 { true } else { false } }
            && model.entities[entity].relationships.allSatisfy { $0.isToMany || sources[$0.target].hasKey }
    }

    func checkColumns(of entity: Int) {
        let source = sources[entity]
        let columns = model.columns(of: entity)
        guard columns.count <= Self.columnLimit else {
            source.node.reportKey(
                "an entity may have at most \(Self.columnLimit) columns, those of its to-ones included")
            return
        }
        // Fields that collide with each other have been reported, and so would their columns be.
        guard
            Set(source.fields.keys.map { $0.lowercased() }).count == source.attributes.count
                + source.relationships.count
        else { return }
        var names = Namespace()
        var areDistinct = true
        for column in columns {
            let node = source.node(of: column.field)
            if case .attribute = column.field {
                names.claim(column.name, for: "the attribute", at: node.muted)
            } else if !names.claim(column.name, for: "the to-one column", at: node) {
                areDistinct = false
            }
        }
        guard areDistinct, knowsColumns(of: entity) else { return }
        for fault in DerivedCheck.faults(in: entity, of: model) {
            let node = source.attributes[fault.attribute]
            let place = Section<AttributeKey>(node, "a type")?[.derived] ?? node
            place.report("the expression of \(cited(node.key)) \(fault.message)")
        }
    }

    /// A to-many whose inverse is not a to-one shows in the store as `<entity>_<relationship>`.
    func claimLinkViews(of entity: Int, in tables: inout Namespace) {
        let source = sources[entity]
        for (index, relationship) in model.entities[entity].relationships.enumerated()
        where relationship.isStored && relationship.isToMany && !source.doubtful.contains(.relationship(index)) {
            let inverse = relationship.inverse.map { model.entities[relationship.target].relationships[$0] }
            guard inverse?.isToMany != false, !unresolved.contains([entity, relationship.target]) else { continue }
            tables.claim(
                "\(source.node.key)_\(relationship.name)", for: "the view of links", at: source.relationships[index])
        }
    }
}
