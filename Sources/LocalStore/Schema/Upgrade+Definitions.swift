import SyncdModel
import SyncdSQLite

extension Upgrade {
    /// The migration that follows makes the full-text indexes again, as it does all that is missing.
    @Sendable static func dropSearchIndexes(_ connection: Connection) throws {
        let shape = Shape(Layout(try Model(storedIn: connection)))
        for definition in shape.entities.flatMap(shape.searchDefinitions) { try connection.execute(definition.drop) }
    }

    /// A generated column takes no room in its table, so only the text of its definition and its indexes change.
    @Sendable static func redefineDerivedTimes(_ connection: Connection) throws {
        let shape = Shape(Layout(try Model(storedIn: connection)))
        let outdated = shape.entities.filter { entity in
            entity.definition.attributes.contains { $0.derived != nil && ($0.type == .timestamp || $0.type == .date) }
        }
        guard !outdated.isEmpty else { return }
        try connection.editSchema {
            for entity in outdated {
                try connection.describe(entity.name, as: entity.name, sql: shape.table(of: entity).sql)
            }
        }
        for entity in outdated { try connection.execute("REINDEX main.\(shape.layout.table(entity.index))") }
    }
}
