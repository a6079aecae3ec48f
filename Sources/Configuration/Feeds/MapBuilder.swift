import SyncEngine
import SyncdModel

/// Turns a feed's `map`s into `RecordMap`s in which the defaults are filled in.
///
/// A map that is left out depends only on its entity and on the written maps around it. So there is at most one for
/// each entity and written map, and the graph is finite however the model loops. Those that a written map names
/// are made here, and `DefaultMaps` stands for the rest.
struct MapBuilder {
    /// The most fields in the written maps of all feeds together, and in one feed's maps with those left out.
    static let fieldLimit = 500_000

    /// What the builders of one configuration share.
    final class Stock {
        fileprivate var budget = MapBuilder.fieldLimit
        /// By entity. All who use one share its arrays.
        fileprivate var sameNames: [Int: RecordMap] = [:]
    }

    /// A written map, and through `outer` those that enclose it.
    private final class Scope {
        let map: Int
        let entity: Int
        let outer: Scope?
        let depth: Int
        /// Whether it reads the very value that `outer` does, as under `path: .`.
        let readsOuterValue: Bool
        /// The maps of same names that are in use under it, by entity.
        var defaults: [Int: Int] = [:]

        init(map: Int, entity: Int, outer: Scope?, readsOuterValue: Bool) {
            self.map = map
            self.entity = entity
            self.outer = outer
            self.readsOuterValue = readsOuterValue
            depth = outer.map { $0.depth + 1 } ?? 0
        }

        var chain: some Sequence<Scope> { sequence(first: self, next: \.outer) }
    }

    private let catalog: Catalog
    private let parent: ParentRow?
    private let stock: Stock
    private var maps: [RecordMap] = []
    /// Maps of same names whose relationships have no nested map yet.
    private var unfinished: [(map: Int, scope: Scope)] = []

    init(catalog: Catalog, parent: ParentRow?, stock: Stock) {
        self.catalog = catalog
        self.parent = parent
        self.stock = stock
    }

    /// Adds the map of a load, which may be left out. Errors that have no better place go to `node`.
    mutating func add(_ map: Node?, of entity: Int, at node: Node) -> Int {
        let scope = Scope(map: addSameNames(of: entity, at: node), entity: entity, outer: nil, readsOuterValue: false)
        fill(scope, from: map, supplied: nil, at: node)
        return scope.map
    }

    func finish(loads: [Load]) -> Mapping {
        var mapping = Mapping(loads: loads, maps: maps)
        var numbers: [Int: Int] = [:]
        for (map, scope) in unfinished {
            let number = numbers[scope.map] ?? numbers.count
            if numbers.updateValue(number, forKey: scope.map) == nil {
                let enclosing = scope.chain.map { ($0.entity, $0.map) }
                mapping.defaults.scopes.append(scope.defaults.merging(enclosing) { nearer, _ in nearer })
            }
            mapping.defaults.open.append(DefaultMaps.Open(map: map, scope: number))
        }
        return mapping
    }

    private mutating func addSameNames(of entity: Int, isWritten: Bool = true, at node: Node) -> Int {
        let map = stock.sameNames[entity] ?? RecordMap(sameNamesOf: entity, in: catalog.model)
        stock.sameNames[entity] = map
        let hadRoom = stock.budget >= 0
        stock.budget -= isWritten ? map.size : 1
        if hadRoom, stock.budget < 0 {
            node.report("the maps of all feeds together have more than \(Self.fieldLimit) fields")
        }
        maps.append(stock.budget < 0 ? RecordMap(entity: entity, attributes: [], relationships: []) : map)
        return maps.count - 1
    }

    /// `supplied` is the field that the enclosing record fills (rule 11).
    private mutating func fill(_ scope: Scope, from map: Node?, supplied: Field?, at node: Node) {
        let entity = scope.entity
        for entry in map?.entries("a mapping from fields to paths, as in `{name: attributes.name}`") ?? [] {
            guard stock.budget >= 0, let field = catalog.field(named: entry.keyNode, in: entity) else { continue }
            guard !entry.isNull else {
                if field != supplied, catalog.model.entities[entity].key.contains(field) {
                    entry.reportKey("\(cited(entry.key)) is part of the key, so the map must fill it")
                }
                maps[scope.map].set(field, to: nil)
                continue
            }
            guard catalog.isStored(field, in: entity) else {
                entry.reportKey("\(catalog.describe(field, in: entity)), so no feed can fill it")
                continue
            }
            let reader = FieldMapReader(entry, field: field, entity: entity, catalog: catalog)
            var fieldMap = reader.fieldMap()
            checkParentColumn(fieldMap.source, depth: scope.depth, at: reader.pathNode)
            if case .relationship(let index) = field {
                fieldMap.nested = nestedMap(
                    for: fieldMap, of: catalog.model.entities[entity].relationships[index], reader, in: scope)
            }
            maps[scope.map].set(field, to: fieldMap)
        }
        addDefaultNested(to: scope.map, in: scope, at: node)
    }

    private mutating func nestedMap(
        for fieldMap: FieldMap, of relationship: Relationship, _ reader: FieldMapReader, in scope: Scope
    ) -> Int {
        let readsSameValue = fieldMap.source == .path(Path())
        guard let written = reader.nestedMap else {
            let map = defaultMap(of: relationship.target, in: scope, at: reader.node)
            let isEndless = scope.chain.first { $0.map == map || !$0.readsOuterValue }?.map == map
            if readsSameValue, isEndless, fieldMap.creates != false {
                reader.pathNode.report(
                    "with the path `.` and no `map` of its own, this record would nest in itself without end")
            }
            return map
        }
        let inner = Scope(
            map: addSameNames(of: relationship.target, at: written), entity: relationship.target, outer: scope,
            readsOuterValue: readsSameValue)
        fill(inner, from: written, supplied: relationship.inverse.map(Field.relationship), at: written)
        return inner.map
    }

    private mutating func addDefaultNested(to map: Int, in scope: Scope, at node: Node) {
        let relationships = catalog.model.entities[maps[map].entity].relationships
        for (index, fieldMap) in maps[map].relationships.enumerated() where fieldMap != nil && fieldMap?.nested == nil {
            let nested = defaultMap(of: relationships[index].target, in: scope, at: node)
            maps[map].relationships[index]?.nested = nested
        }
    }

    /// The nearest enclosing map of the entity, else one of same names.
    private mutating func defaultMap(of entity: Int, in scope: Scope, at node: Node) -> Int {
        if let known = scope.chain.first(where: { $0.entity == entity })?.map ?? scope.defaults[entity] { return known }
        let map = addSameNames(of: entity, isWritten: false, at: node)
        scope.defaults[entity] = map
        unfinished.append((map, scope))
        return map
    }

    /// Under `for_each`, what encloses a listed record is the parent's row.
    private func checkParentColumn(_ source: FieldMap.Source, depth: Int, at node: Node) {
        guard let parent, case .path(let path) = source, path.root == .parent(levels: depth + 1),
            case .member(let name) = path.steps.first
        else { return }
        _ = parent.column(named: String(decoding: name, as: UTF8.self), at: node)
    }
}

extension RecordMap {
    fileprivate mutating func set(_ field: Field, to map: FieldMap?) {
        switch field {
        case .attribute(let index): attributes[index] = map
        case .relationship(let index): relationships[index] = map
        }
    }
}
