/// A checked model. Its parts refer to each other by index, and every inverse is resolved on both sides.
/// The store keeps it as JSON, so the names of the stored properties are part of the store's format.
package struct Model: Sendable, Equatable, Codable {
    package var entities: [Entity]
    /// Nil where there are none, which leaves the JSON of such a model as it was in format 1.
    package var views: [View]?

    package init(entities: [Entity]) { self.entities = entities }

    package func entityIndex(named name: String) -> Int? { entities.firstIndex { $0.name == name } }
}

package struct Entity: Sendable, Equatable, Codable {
    package var name: String
    package var originalNames: [String] = []
    package var attributes: [Attribute]
    package var relationships: [Relationship]
    /// Stored attributes and to-one relationships. Keys never lead back to their own entity.
    package var key: [Field]
    package var unique: [[Field]] = []
    package var indexes: [[Field]] = []
    /// The attributes indexed for full-text search.
    package var search: [Int] = []
    /// The attribute that says which record is newer (rule 8).
    package var version: Int?
    package var expiry: Expiry?
    package var history: KeptHistory?

    package init(name: String, key: [Field], attributes: [Attribute], relationships: [Relationship] = []) {
        self.name = name
        self.key = key
        self.attributes = attributes
        self.relationships = relationships
    }

    package func field(named name: String) -> Field? {
        attributes.firstIndex { $0.name == name }.map(Field.attribute)
            ?? relationships.firstIndex { $0.name == name }.map(Field.relationship)
    }

    package func name(of field: Field) -> String {
        switch field {
        case .attribute(let index): attributes[index].name
        case .relationship(let index): relationships[index].name
        }
    }
}

package enum Field: Sendable, Hashable, Codable {
    case attribute(Int)
    case relationship(Int)
}

package struct Expiry: Sendable, Equatable, Codable {
    /// A timestamp or a date.
    package var attribute: Int
    package var afterMicroseconds: Int64

    package init(attribute: Int, afterMicroseconds: Int64) {
        self.attribute = attribute
        self.afterMicroseconds = afterMicroseconds
    }

    /// The stored text that expired values sort before.
    package func cutoff(at now: Int64, in entity: Entity) -> String {
        let moment = max(now - afterMicroseconds, Timestamp.range.lowerBound)
        return entity.attributes[attribute].type == .date ? Timestamp.formatDate(moment) : Timestamp.format(moment)
    }
}
