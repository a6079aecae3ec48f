import SyncdLocalStore
import SyncdModel

/// The row or listed value that a feed with `for_each` makes a request for.
struct ParentRow {
    let columns: [Column]
    /// Nil if an error has left the columns unknown.
    private let entityName: String?
    private let doubtful: Set<Field>
    private let entity: Int?
    private let catalog: Catalog
    private let listedNames: [String]?

    /// `listedNames` are the keys of the listed values, in the place of an entity.
    init(entity: Int?, catalog: Catalog, listedNames: [String]? = nil) {
        (self.entity, self.catalog, self.listedNames) = (entity, catalog, listedNames)
        columns = entity.map { catalog.model.columns(of: $0) } ?? []
        doubtful = entity.map { catalog.sources[$0].doubtful } ?? []
        entityName = entity.flatMap { catalog.knowsColumns(of: $0) ? catalog.model.entities[$0].name : nil }
    }

    var isListed: Bool { listedNames != nil }

    var names: [String] { listedNames ?? columns.map(\.name) }

    /// A listed value has names, which are checked, but no columns.
    func column(named name: String, at node: Node, role: String = "the entity of `for_each`") -> Int? {
        if let listedNames, !listedNames.contains(name) {
            node.report("the `values` of `for_each` have no \(cited(name)). " + advice(for: name, among: listedNames))
        }
        guard let entityName else { return nil }
        if let index = columns.firstIndex(where: { $0.name == name }) {
            return doubtful.contains(columns[index].field) ? nil : index
        }
        return node.refuse(
            "`\(entityName)`, \(role), has no column \(cited(name)). " + advice(for: name, among: columns.map(\.name)))
    }

    /// A name such as `repo.owner.name`.
    func lookup(_ name: String, at node: Node) -> ParentLookup? {
        var names = name.split(separator: ".", omittingEmptySubsequences: false).map(String.init)
        let last = names.popLast() ?? ""
        guard names.count <= ParentLookup.depthLimit else {
            return node.refuse("a placeholder follows at most \(ParentLookup.depthLimit) to-ones")
        }
        var (row, relationships, entities) = (self, [Int](), [Int]())
        for step in names {
            guard let entity = row.entity, let entityName = row.entityName else { return nil }
            let all = catalog.model.entities[entity].relationships
            let toOnes = all.indices.filter { all[$0].isStored && !all[$0].isToMany }
            guard let index = toOnes.first(where: { all[$0].name == step }) else {
                return node.refuse(
                    "`\(entityName)` has no to-one \(cited(step)). "
                        + advice(for: step, among: toOnes.map { all[$0].name }))
            }
            relationships.append(index)
            entities.append(all[index].target)
            row = ParentRow(entity: all[index].target, catalog: catalog)
        }
        return row.column(named: last, at: node, role: "which \(cited(names.last ?? "")) leads to").map {
            ParentLookup(name: name, relationships: relationships, entities: entities, column: row.columns[$0])
        }
    }
}
