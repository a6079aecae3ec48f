import SyncdModel

/// Where a feed's maps lead on to maps that the configuration leaves out.
///
/// In a connected model each feed reaches every entity that way, so writing all those maps out costs the model's size
/// for each feed. Only a refresh does that.
package struct DefaultMaps: Sendable, Equatable {
    /// A map of same names whose relationships have no nested map yet.
    package struct Open: Sendable, Equatable {
        package let map: Int
        let scope: Int

        package init(map: Int, scope: Int) { (self.map, self.scope) = (map, scope) }
    }

    /// For each written map, the maps that are in use under it, by entity.
    package var scopes: [[Int: Int]] = []
    package var open: [Open] = []

    package init() {}
}

extension RecordMap {
    /// What it counts for in `Mapping.reach`.
    package var size: Int { 1 + attributes.count + relationships.count }

    /// Each field reads the member of its own name.
    package init(sameNamesOf entity: Int, in model: Model) {
        func sameName(_ name: String, isFed: Bool) -> FieldMap? {
            isFed ? FieldMap(source: .path(Path(member: name))) : nil
        }
        let value = model.entities[entity]
        self.init(
            entity: entity, attributes: value.attributes.map { sameName($0.name, isFed: $0.isFed) },
            relationships: value.relationships.map { sameName($0.name, isFed: $0.isStored) })
    }
}

extension Mapping {
    /// The same, with a nested map for every relationship that is mapped.
    package func completed(in model: Model) -> Mapping {
        var whole = self
        while let open = whole.defaults.open.popLast() {
            let relationships = model.entities[whole.maps[open.map].entity].relationships
            for (index, relationship) in relationships.enumerated() where relationship.isStored {
                let nested = whole.defaults.scopes[open.scope][relationship.target] ?? whole.maps.count
                if nested == whole.maps.count {
                    whole.maps.append(RecordMap(sameNamesOf: relationship.target, in: model))
                    whole.defaults.scopes[open.scope][relationship.target] = nested
                    whole.defaults.open.append(DefaultMaps.Open(map: nested, scope: open.scope))
                }
                whole.maps[open.map].relationships[index]?.nested = nested
            }
        }
        return whole
    }

    /// The entities of the maps that its loads lead to through the fields that `follows` takes, and how many fields
    /// those maps have once they are all written out. It stops counting past `limit`.
    package func reach(in model: Model, limit: Int = .max, following follows: (FieldMap) -> Bool = { _ in true })
        -> (entities: Set<Int>, fields: Int)
    {
        let scopes = Dictionary(defaults.open.map { ($0.map, $0.scope) }) { first, _ in first }
        var (entities, fields) = (Set<Int>(), 0)
        var isSeen = [Bool](repeating: false, count: maps.count)
        // For each scope, the entities whose maps are not written out and have been counted.
        var counted = [[Bool]](repeating: [], count: defaults.scopes.count)
        var pending = loads.map(\.map)
        func count(_ entity: Int) {
            entities.insert(entity)
            fields += 1 + model.entities[entity].attributes.count + model.entities[entity].relationships.count
        }
        while fields <= limit, let map = pending.popLast() {
            if isSeen[map] { continue }
            isSeen[map] = true
            guard let scope = scopes[map] else {
                count(maps[map].entity)
                for case let field? in maps[map].relationships where follows(field) {
                    if let nested = field.nested { pending.append(nested) }
                }
                continue
            }
            if counted[scope].isEmpty { counted[scope] = Array(repeating: false, count: model.entities.count) }
            var unwritten = [maps[map].entity]
            while let entity = unwritten.popLast() {
                count(entity)
                for relationship in model.entities[entity].relationships
                where relationship.isStored && !counted[scope][relationship.target] {
                    let target = relationship.target
                    counted[scope][target] = true
                    if let known = defaults.scopes[scope][target] {
                        pending.append(known)
                    } else {
                        unwritten.append(target)
                    }
                }
            }
        }
        return (entities, fields)
    }
}
