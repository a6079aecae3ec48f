import SyncdModel

/// Which part of the stored model each part of the new one continues. Every array is indexed by the new model.
struct ModelMatch {
    let old: Shape
    let new: Shape
    private(set) var entities: [Int?]
    /// Stored attributes only: a transient one has nothing to carry over.
    let attributes: [[Int?]]
    private let relationships: [[Int?]]
    /// The entities that are declared still, but whose rows cannot be carried over, each with the reason.
    private(set) var rekeyed: [Int: String] = [:]

    init(from old: Shape, to new: Shape) {
        let (before, after) = (old.model.entities, new.model.entities)
        let entities = Self.match(
            after.map { ($0.name, $0.originalNames) }, to: before.map { ($0.name, $0.originalNames) })
        self.old = old
        self.new = new
        self.entities = entities
        attributes = zip(after, entities).map { entity, source in
            let former = source.map { before[$0].attributes } ?? []
            let found = Self.match(
                entity.attributes.map { ($0.name, $0.originalNames) }, to: former.map { ($0.name, $0.originalNames) })
            return zip(entity.attributes, found).map { attribute, index -> Int? in
                guard let index, attribute.derived == nil, former[index].derived == nil else { return nil }
                return attribute.stamp == former[index].stamp ? index : nil
            }
        }
        relationships = zip(after, entities).map { entity, source in
            let former = source.map { before[$0].relationships } ?? []
            return Self.match(
                entity.relationships.map { ($0.name, $0.originalNames) }, to: former.map { ($0.name, $0.originalNames) }
            )
        }
        dropEntitiesWithOtherKeys()
    }

    /// The stored relationship that `end` continues.
    func source(of end: End) -> End? {
        guard let entity = entities[end.entity], let index = relationships[end.entity][end.index] else { return nil }
        return old.entities[entity].ends.first { $0.index == index && $0.target == entities[end.target] }
    }

    func source(of field: Field, in entity: Int) -> Field? {
        switch field {
        case .attribute(let index): attributes[entity][index].map(Field.attribute)
        case .relationship(let index):
            new.entities[entity].ends.first { $0.index == index }.flatMap(source).map { .relationship($0.index) }
        }
    }

    /// Treats the entity as a new one, and with it each whose key leads there.
    mutating func startAfresh(_ entity: Int, because reason: String) {
        guard let source = entities[entity] else { return }
        rekeyed[source] = reason
        entities[entity] = nil
        dropEntitiesWithOtherKeys()
    }

    private mutating func dropEntitiesWithOtherKeys() {
        let changed = new.entities.first { entity in
            guard let source = entities[entity.index] else { return false }
            return entity.definition.key.map { self.source(of: $0, in: entity.index) } != old.model.entities[source].key
        }
        if let changed { startAfresh(changed.index, because: "its key changes") }
    }

    /// A name continues its `original_name` if the store has that and has not been told of it before, else itself.
    private static func match(
        _ new: [(name: String, originals: [String])], to old: [(name: String, originals: [String])]
    ) -> [Int?] {
        let places = Dictionary(old.enumerated().map { ($1.name, $0) }) { first, _ in first }
        var taken: Set<Int> = []
        func take(_ names: [String]) -> Int? { names.compactMap { places[$0] }.first { taken.insert($0).inserted } }
        let renamed = new.map { item in
            let known = places[item.name].map { old[$0].originals } ?? []
            return take(item.originals.filter { !known.contains($0) })
        }
        return zip(new, renamed).map { $1 ?? take([$0.name]) }
    }
}
