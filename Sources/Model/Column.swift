/// A column of an entity's table, as readers see it.
package struct Column: Sendable, Equatable {
    package let name: String
    /// The field that it belongs to.
    package let field: Field
    /// What its values are. For a to-one, this is the key attribute at the far end.
    package let attribute: Attribute
}

extension Model {
    /// One column for an attribute; for a to-one, `<relationship>_<column>` for each of the target's key columns.
    package func columns(of field: Field, in entity: Int) -> [Column] {
        switch field {
        case .attribute(let index):
            let attribute = entities[entity].attributes[index]
            return [Column(name: attribute.name, field: field, attribute: attribute)]
        case .relationship(let index):
            let relationship = entities[entity].relationships[index]
            guard relationship.isStored, !relationship.isToMany else { return [] }
            return keyColumns(of: relationship.target).map {
                Column(name: "\(relationship.name)_\($0.name)", field: field, attribute: $0.attribute)
            }
        }
    }

    /// A key is one value for each of these, in this order.
    package func keyColumns(of entity: Int) -> [Column] {
        entities[entity].key.flatMap { columns(of: $0, in: entity) }
    }

    /// All that a row shows: its attributes, transient ones included, then its to-one columns.
    package func columns(of entity: Int) -> [Column] {
        let fields =
            entities[entity].attributes.indices.map(Field.attribute)
            + entities[entity].relationships.indices.map(Field.relationship)
        return fields.flatMap { columns(of: $0, in: entity) }
    }
}
