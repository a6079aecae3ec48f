import SyncdModel

/// The model while it is read, with where each part is written.
///
/// A part that has an error keeps its place as a stand-in and is marked as doubtful. Checks pass over what is
/// doubtful, so that one mistake gives one error.
struct Catalog {
    static let entityLimit = 1000

    struct Source {
        let node: Node
        var section: Section<EntityKey>?
        var attributes: [Node] = []
        var relationships: [Node] = []
        /// Nil for one that is not a mapping.
        var relationshipSections: [Section<RelationshipKey>?] = []
        var fields: [String: Field] = [:]
        var doubtful: Set<Field> = []
        /// False if fields may be missing from `fields`.
        var isComplete = true
        /// False if its key, or one that the key leads to, has an error. The model's key is then empty.
        var hasKey = false

        func node(of field: Field) -> Node {
            switch field {
            case .attribute(let index): attributes[index]
            case .relationship(let index): relationships[index]
            }
        }
    }

    var model = Model(entities: [])
    var sources: [Source] = []
    /// The pairs of entities between which an error has left inverses unknown.
    var unresolved: Set<Set<Int>> = []
    /// The names that are taken in the store.
    private(set) var tables = Namespace()
    private var indexes: [String: Int] = [:]
    private let isComplete: Bool

    init(_ node: Node?) {
        let nodes = node?.entries("a mapping from names to entities") ?? []
        isComplete = !nodes.isEmpty && nodes.count <= Self.entityLimit && node?.log.isTreeIncomplete == false
        if node?.isMapping == true, nodes.isEmpty { node?.report("`entities` needs at least one entity") }
        guard nodes.count <= Self.entityLimit else {
            node?.reportKey("there may be at most \(Self.entityLimit) entities")
            return
        }
        for (index, node) in nodes.enumerated() { indexes[node.key] = index }
        var tables = Namespace()
        var renames = Renames(among: nodes)
        for node in nodes {
            tables.declare(node, as: "the entity")
            readEntity(node, renames: &renames)
        }
        resolveDerivedRelationships()
        resolveInverses()
        readKeys()
        for entity in nodes.indices {
            readOptions(of: entity)
            checkColumns(of: entity)
            claimLinkViews(of: entity, in: &tables)
            readHistory(of: entity, tables: &tables)
        }
        self.tables = tables
    }

    func entity(named node: Node) -> Int? {
        guard let name = node.text("the name of an entity") else { return nil }
        if let index = indexes[name] { return index }
        guard isComplete else { return nil }
        return node.refuse("there is no entity \(cited(name)). \(advice(for: name, among: indexes.keys.sorted()))")
    }

    /// Nil for a doubtful field too.
    func field(named node: Node, in entity: Int) -> Field? {
        node.text("the name of a field").flatMap { field(named: $0, in: entity, at: node) }
    }

    func field(named name: String, in entity: Int, at node: Node) -> Field? {
        let source = sources[entity]
        if let field = source.fields[name] { return source.doubtful.contains(field) ? nil : field }
        guard source.isComplete else { return nil }
        return node.refuse(
            "\(cited(source.node.key)) has no field \(cited(name)). "
                + advice(for: name, among: (source.attributes + source.relationships).map(\.key)))
    }

    /// The index of a stored attribute of one of the types.
    func attribute(named node: Node, in entity: Int, types: [AttributeType]) -> Int? {
        guard let field = field(named: node, in: entity) else { return nil }
        if case .attribute(let index) = field, isStored(field, in: entity),
            types.contains(model.entities[entity].attributes[index].type)
        {
            return index
        }
        return node.expected(
            "a stored attribute of type \(alternatives(types.map(\.rawValue))), and \(describe(field, in: entity))")
    }

    /// Whether feeds fill it.
    func isStored(_ field: Field, in entity: Int) -> Bool {
        switch field {
        case .attribute(let index): model.entities[entity].attributes[index].isFed
        case .relationship(let index): model.entities[entity].relationships[index].isStored
        }
    }

    /// A clause such as "`year` is of type integer".
    func describe(_ field: Field, in entity: Int) -> String {
        let entity = (index: entity, value: model.entities[entity])
        let kind =
            switch field {
            case .attribute(let index) where entity.value.attributes[index].stamp != nil: "a stamp"
            case _ where !isStored(field, in: entity.index): "derived"
            case .attribute(let index): "of type \(entity.value.attributes[index].type.rawValue)"
            case .relationship(let index):
                entity.value.relationships[index].isToMany ? "a to-many relationship" : "a to-one relationship"
            }
        return "\(cited(entity.value.name(of: field))) is \(kind)"
    }
}
