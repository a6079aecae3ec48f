import SyncdModel
import SyncdSQLite

extension ModelMatch {
    /// Each column that the entity stores, with the former one that it continues.
    func columnSources(of entity: EntityShape) -> [(column: Column, source: Column?)] {
        let fields = new.layout.versionColumns(entity.index).map(\.field).withoutRepeats()
        return fields.flatMap { field -> [(column: Column, source: Column?)] in
            var former: [Column] = []
            if let owner = entities[entity.index], let source = source(of: field, in: entity.index) {
                former = old.model.columns(of: source, in: owner)
            }
            return new.model.columns(of: field, in: entity.index).enumerated().map { place, column in
                (column, former.indices.contains(place) ? former[place] : nil)
            }
        }
    }

    /// The entities whose rows or links may differ from their current versions once the tables have changed.
    var reshapedEntities: Set<Int> {
        let reshaped = new.entitiesWithHistory.filter { entity in
            let former: KeptHistory? = entities[entity.index].flatMap { old.model.entities[$0].history }
            return needsRewrite(entity) || former != entity.definition.history
        }
        return Set(reshaped.map(\.index))
    }

    func historySteps(from source: EntityShape, to entity: EntityShape) -> [String] {
        func facts(_ entity: Entity) -> [String]? {
            entity.history.map { history in
                [String(history.microseconds ?? 0)] + history.ignored.map { entity.attributes[$0].name }
            }
        }
        let (before, after) = (facts(source.definition), facts(entity.definition))
        guard before != after else { return [] }
        return ["\(before == nil ? "start" : after == nil ? "drop" : "change") the history of \(entity.name)"]
    }

    /// Copies the stamps, which no claim holds, from the former table to the new one. Gives what was lost, in words.
    func carryStamps(of entity: EntityShape, from table: String, on connection: Connection) throws -> [String] {
        guard let source = entities[entity.index].map({ old.entities[$0] }) else { return [] }
        var losses: [String] = []
        var assignments: [String] = []
        for stamp in source.stamps {
            let name = source.definition.attributes[stamp].name
            if let index = attributes[entity.index].firstIndex(of: stamp) {
                assignments.append("\(quoted(entity.definition.attributes[index].name)) = f.\(quoted(name))")
            } else if let count = try connection.integer("SELECT count(\(quoted(name))) FROM \(table)"), count > 0 {
                losses.append("\(counted(Int(count), "value")) of \(source.name).\(name)")
            }
        }
        guard !assignments.isEmpty else { return losses }
        try connection.execute(
            """
            UPDATE \(new.layout.table(entity.index)) AS t SET \(assignments.joined(separator: ","))
            FROM \(table) AS f WHERE f.rowid = t.rowid
            """)
        return losses
    }
}
