/// An entity's `keep_history`.
package struct KeptHistory: Sendable, Equatable, Codable {
    /// What `ENTITY_history` adds to the entity's columns.
    package static let validFrom = "valid_from"
    package static let validTo = "valid_to"

    /// How long an ended version stays. Nil for ever.
    package var microseconds: Int64?
    /// The attributes whose changes make no version.
    package var ignored: [Int]

    package init(microseconds: Int64? = nil, ignored: [Int] = []) {
        self.microseconds = microseconds
        self.ignored = ignored
    }

    /// Versions that ended before this are no longer kept.
    package func cutoff(at now: Int64) -> Int64? { microseconds.map { now - $0 } }
}

/// Which time syncd writes into an attribute.
package enum Stamp: String, Sendable, Codable, CaseIterable { case inserted, updated }

extension Attribute {
    /// Whether its values come from feeds, and not from an expression or from syncd.
    package var isFed: Bool { derived == nil && stamp == nil }
}

extension Entity {
    package var historyName: String { name + "_history" }
}

extension Model {
    /// The columns whose change makes a version, but for the key's.
    package func trackedColumns(of entity: Int) -> [Column] {
        let definition = entities[entity]
        let untracked = Set(definition.key + (definition.history?.ignored ?? []).map(Field.attribute))
        return columns(of: entity).filter { $0.attribute.isFed && !untracked.contains($0.field) }
    }

    /// These entities and all that relationships join to them, in either direction and over any number of steps.
    package func joined(to start: some Sequence<Int>) -> Set<Int> {
        var neighbors = [[Int]](repeating: [], count: entities.count)
        for (index, entity) in entities.enumerated() {
            for relationship in entity.relationships {
                neighbors[index].append(relationship.target)
                neighbors[relationship.target].append(index)
            }
        }
        var found = Set(start)
        var unvisited = Array(found)
        while let entity = unvisited.popLast() {
            unvisited += neighbors[entity].filter { found.insert($0).inserted }
        }
        return found
    }
}
