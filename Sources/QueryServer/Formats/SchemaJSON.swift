import SyncdJSONStream
import SyncdModel

/// The model as `/_schema` gives it: in the configuration's words, with defaults and inverses spelled out.
package func schemaJSON(of model: Model) -> [UInt8] {
    let entities: [JSONLiteral] = model.entities.indices.map(model.describeEntity)
    return JSONLiteral.members(["entities": .array(entities), "views": .array(model.views?.map(describeView) ?? [])])
        .bytes
}

private func describeView(_ view: View) -> JSONLiteral {
    let columns = view.columns.map { column -> JSONLiteral in
        let values: JSONLiteral? = column.attribute?.type == .enumeration ? .names(column.attribute?.values ?? []) : nil
        return .members([
            "name": .string(column.name), "type": .text(column.attribute?.type.rawValue), "values": values,
        ])
    }
    return .members(["name": .string(view.name), "sql": .string(view.sql), "columns": .array(columns)])
}

extension Model {
    fileprivate func describeEntity(_ index: Int) -> JSONLiteral {
        let entity = entities[index]
        func names(_ fields: [Field]) -> JSONLiteral { .names(fields.map(entity.name)) }
        return .members([
            "name": .string(entity.name),
            "key": names(entity.key),
            "attributes": .array(entity.attributes.map(describe)),
            "relationships": .array(entity.relationships.indices.map { describeRelationship($0, of: index) }),
            "unique": .array(entity.unique.map(names)),
            "indexes": .array(entity.indexes.map(names)),
            "search": names(entity.search.map(Field.attribute)),
            "version": entity.version.map { .string(entity.attributes[$0].name) },
            "expire": entity.expiry.map { expiry in
                .members([
                    "attribute": .string(entity.attributes[expiry.attribute].name),
                    "after_seconds": .number(String(Double(expiry.afterMicroseconds) / 1e6)),
                ])
            },
            "keep_history": entity.history.map { describe($0, of: entity) },
        ])
    }

    private func describe(_ history: KeptHistory, of entity: Entity) -> JSONLiteral {
        let seconds: JSONLiteral? = history.microseconds.map { .number(String(Double($0) / 1e6)) }
        return .members([
            "for_seconds": seconds ?? .null, "ignore": .names(history.ignored.map { entity.attributes[$0].name }),
        ])
    }

    private func describe(_ attribute: Attribute) -> JSONLiteral {
        .members([
            "name": .string(attribute.name),
            "type": .string(attribute.type.rawValue),
            "required": .boolean(attribute.isRequired),
            "default": attribute.defaultValue == .null ? nil : attribute.literal(for: attribute.defaultValue),
            "values": attribute.type == .enumeration ? .names(attribute.values) : nil,
            "derived": attribute.derived.map { .string($0) },
            "stamp": attribute.stamp.map { .string($0.rawValue) },
        ])
    }

    private func describeRelationship(_ index: Int, of entity: Int) -> JSONLiteral {
        let relationship = entities[entity].relationships[index]
        let target = entities[relationship.target]
        var reached = entity
        let path = relationship.derivedPath?.map { step in
            let hop = entities[reached].relationships[step]
            reached = hop.target
            return hop.name
        }
        return .members([
            "name": .string(relationship.name),
            "to": .string(target.name),
            "many": .boolean(relationship.isToMany),
            "inverse": relationship.inverse.map { .string(target.relationships[$0].name) } ?? .null,
            "delete": relationship.isStored ? .string(relationship.deleteRule.rawValue) : nil,
            "required": .boolean(relationship.isRequired),
            "ordered": .boolean(relationship.isOrdered),
            "min": relationship.minimum.map { .number(String($0)) },
            "max": relationship.maximum.map { .number(String($0)) },
            "orphans": relationship.deletesOrphans ? .string("delete") : nil,
            "derived": path.map { .string($0.joined(separator: ".")) },
            "columns": .names(columns(of: .relationship(index), in: entity).map(\.name)),
        ])
    }
}
