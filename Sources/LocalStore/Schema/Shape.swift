import SyncdModel

/// What the writer needs to know of a model, worked out once.
final class Shape: Sendable {
    let layout: Layout
    let entities: [EntityShape]
    /// Every stored relationship, by `End.id`.
    let ends: [End]
    let hasDeny: Bool

    var model: Model { layout.model }

    init(_ layout: Layout) {
        let model = layout.model
        var ids: [[Int]] = []
        var next = 0
        for entity in model.entities {
            ids.append(
                entity.relationships.map { relationship in
                    defer { next += relationship.isStored ? 1 : 0 }
                    return next
                })
        }
        let ends = model.entities.enumerated().flatMap { entity, definition in
            definition.relationships.indices.filter { definition.relationships[$0].isStored }.map {
                End(entity: entity, index: $0, ids: ids, layout: layout)
            }
        }
        self.layout = layout
        self.ends = ends
        entities = model.entities.indices.map { EntityShape($0, ends: ends, model: model) }
        hasDeny = ends.contains { $0.rule == .deny }
    }

    func inverse(of end: End) -> End? { end.inverseID.map { ends[$0] } }
}

/// One side of a stored relationship.
final class End: Sendable {
    let id: Int
    let entity: Int
    /// Among the entity's relationships.
    let index: Int
    /// Its number in a record's body.
    let field: Int
    let name: String
    let target: Int
    let inverseID: Int?
    let relationship: Relationship
    let links: Layout.Links

    let isToMany: Bool
    let isRequired: Bool
    let isOrdered: Bool
    let isKey: Bool
    let isOneToOne: Bool
    /// Its links show straight from the link table, and not through a to-one's columns.
    let isPairwise: Bool
    /// One of its sides is a to-one, which statements can compete for.
    let isContestable: Bool
    /// A to-many that is its own inverse has each statement stored both ways, so that readers look one way only.
    let isMirrored: Bool
    /// A to-one that holds its row while it names an absent one (rule 15).
    let needsTarget: Bool
    let isBounded: Bool
    let inverseIsBounded: Bool
    let rule: DeleteRule
    let inverseRule: DeleteRule?

    init(entity: Int, index: Int, ids: [[Int]], layout: Layout) {
        let definition = layout.model.entities[entity]
        let own = definition.relationships[index]
        let inverse = own.inverse.map { layout.model.entities[own.target].relationships[$0] }
        id = ids[entity][index]
        self.entity = entity
        self.index = index
        field = definition.attributes.count + index
        name = own.name
        target = own.target
        inverseID = own.inverse.map { ids[own.target][$0] }
        relationship = own
        links = layout.links(entity, index)
        isToMany = own.isToMany
        isRequired = own.isRequired
        isOrdered = own.isOrdered
        isKey = definition.key.contains(.relationship(index))
        isOneToOne = !own.isToMany && inverse?.isToMany == false
        isPairwise = own.isToMany && inverse?.isToMany != false
        isContestable = inverse != nil && !isPairwise
        isMirrored = own.isToMany && inverseID == id
        needsTarget = !own.isToMany && (own.isRequired || isKey || inverse?.deleteRule == .cascade)
        isBounded = own.minimum != nil || own.maximum != nil
        inverseIsBounded = inverse?.minimum != nil || inverse?.maximum != nil
        rule = own.deleteRule
        inverseRule = inverse?.deleteRule
    }

    /// Whether its columns go on naming a row that has been deleted.
    var keepsDeletedKey: Bool { !isToMany && inverseRule == .noAction }

    /// Whether its links decide if its row is held.
    var canHold: Bool { needsTarget || isRequired }
}

/// An entity's columns in the order that the writer uses: the key, the other stored attributes, the other to-ones.
final class EntityShape: Sendable {
    let index: Int
    let definition: Entity
    let columns: [Column]
    let keyCount: Int
    /// The attributes that a record's body can give. The first of them is column `keyCount`.
    let attributes: [Int]
    /// Those of `attributes` that some feed must give.
    let requiredAttributes: [Int]
    /// By attribute.
    let defaults: [Value]
    let ends: [End]
    /// The relationships that lead here, one-way ones included.
    let incoming: [End]
    /// The columns of each `unique` item.
    let unique: [[Int]]

    init(_ index: Int, ends all: [End], model: Model) {
        let entity = model.entities[index]
        let key = model.keyColumns(of: index)
        let attributes = entity.attributes.indices.filter {
            entity.attributes[$0].isFed && !entity.key.contains(.attribute($0))
        }
        let ends = all.filter { $0.entity == index }
        let fields = attributes.map(Field.attribute) + ends.filter { !$0.isKey }.map { .relationship($0.index) }
        let columns = key + fields.flatMap { model.columns(of: $0, in: index) }
        self.index = index
        definition = entity
        self.columns = columns
        keyCount = key.count
        self.attributes = attributes
        requiredAttributes = attributes.filter {
            entity.attributes[$0].isRequired && entity.attributes[$0].defaultValue == .null
        }
        defaults = entity.attributes.map(\.defaultValue)
        self.ends = ends
        incoming = all.filter { $0.target == index }
        unique = entity.unique.map { item in columns.indices.filter { item.contains(columns[$0].field) } }
            .filter { !$0.isEmpty }
    }

    var name: String { definition.name }
    var attributeCount: Int { defaults.count }
    var isUnrelated: Bool { ends.isEmpty && incoming.isEmpty }

    func columns(of field: Field) -> [Int] { columns.indices.filter { columns[$0].field == field } }
}
