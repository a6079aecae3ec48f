import SyncdModel
import SyncdSQLite

/// The indexes, triggers and views that someone else has added to the store, carried across a change of the model.
struct UserObjects {
    private struct Object {
        let definition: Definition
        /// As its owner knows it.
        let label: String
        let table: String
    }

    private let connection: Connection
    /// Worded for the new names of entities and columns.
    private var objects: [Object] = []

    /// Notes them, and drops those that have to be made again.
    init(_ connection: Connection, match: ModelMatch) throws {
        self.connection = connection
        guard match.old.model != match.new.model else { return }
        let own = Set(match.old.derivedDefinitions.map(\.name))
        let found = try read(excluding: own)
        guard !found.isEmpty else { return }

        // SQLite rewrites their SQL for a rename. Where it refuses one, what needs that name is reported as lost.
        try connection.execute("SAVEPOINT renames; PRAGMA legacy_alter_table = OFF")
        do {
            defer { try? connection.execute("PRAGMA legacy_alter_table = ON") }
            for rename in Self.renames(in: match) { try? connection.execute(rename) }
            objects = try read(excluding: own)
        }
        try connection.execute("ROLLBACK TO renames; RELEASE renames")
        let unchanged = Set(found.map(\.definition))
        // SQLite does not notice when a trigger's body names a column that is gone, so each is tried anew.
        for object in objects where object.definition.kind == .trigger || !unchanged.contains(object.definition) {
            try connection.execute(object.definition.drop)
        }
    }

    /// Makes those that are missing. Gives those that no longer fit, in words.
    func restore() throws -> [String] {
        guard !objects.isEmpty else { return [] }
        let present = Set(try read(excluding: []).map(\.definition))
        var losses: [String] = []
        for object in objects where !present.contains(object.definition) {
            do {
                try make(object)
            } catch let error as SQLiteError where error.isStatementsFault {
                try connection.execute(object.definition.drop)
                losses.append("\(object.label) (\(error.message))")
            }
        }
        return losses
    }

    private func make(_ object: Object) throws {
        let writes = object.definition.kind == .trigger ? try writes(to: object.table) : []
        try connection.execute(object.definition.sql)
        for sql in writes { _ = try connection.prepare(sql) }
    }

    /// The names of syncd's own start with `_`, and either have a colon or belong to its fixed tables.
    private func read(excluding own: Set<String>) throws -> [Object] {
        let sql = """
            SELECT type, name, tbl_name, sql FROM sqlite_master WHERE type <> 'table' AND sql IS NOT NULL
            AND name NOT GLOB '_*:*' AND NOT (name GLOB '_*' AND tbl_name GLOB '_*') ORDER BY type DESC, rowid
            """
        let all = try connection.cached(sql).map { row -> Object? in
            guard let kind = Definition.Kind(rawValue: row.bytes(0).string) else { return nil }
            let name = row.bytes(1).string
            return Object(
                definition: Definition(kind: kind, name: quoted(name), sql: row.bytes(3).string),
                label: "the \(kind.rawValue) \(name)", table: row.bytes(2).string)
        }
        return all.compactMap(\.self).filter { !own.contains($0.definition.name) }
    }

    /// Statements that compile now, and that between them would run any trigger on the table.
    private func writes(to table: String) throws -> [String] {
        let select = try connection.cached("SELECT name FROM pragma_table_info(?)")
        select.bind(1, table)
        let assignments = try select.map { "\(quoted($0.bytes(0).string)) = NULL" }.joined(separator: ",")
        let name = quoted(table)
        return ["INSERT INTO \(name) DEFAULT VALUES", "UPDATE \(name) SET \(assignments)", "DELETE FROM \(name)"]
            .filter { (try? connection.prepare($0)) != nil }
    }

    private static func renames(in match: ModelMatch) -> [String] {
        match.new.entities.flatMap { entity -> [String] in
            guard let source = match.entities[entity.index] else { return [] }
            let (table, name) = (match.old.layout.table(source), match.new.layout.table(entity.index))
            let columns = match.columnSources(of: entity).compactMap { column, former -> String? in
                guard let former, former.name != column.name else { return nil }
                return "ALTER TABLE \(table) RENAME COLUMN \(quoted(former.name)) TO \(quoted(column.name))"
            }
            return table == name ? columns : columns + ["ALTER TABLE \(table) RENAME TO \(name)"]
        }
    }
}
