import SyncdModel
import SyncdSQLite

/// Compiles views against an empty store in memory, which tells whether they are sound and what their columns are.
package struct ViewCheck {
    private let layout: Layout
    private let connection: Connection

    /// All are made before any is examined, so they may read each other in any order.
    package init(of views: [View], in model: Model) throws {
        layout = Layout(model)
        connection = try StoreFile.openToWrite(":memory:")
        _ = try Migrator.migrate(connection, to: Store.Setup(model: model, feeds: []), allowLoss: false, dryRun: false)
        // Only the first statement of a text is compiled. What goes wrong here, `describe` finds again.
        for view in views where !view.sql.utf8.contains(0) { try? connection.prepare(Definition(view).sql).run() }
    }

    /// The view with its columns and sources. The message of a failure continues "the view …".
    package func describe(_ view: View) throws(Failure) -> View {
        var tables: Set<String> = []
        let rows: Statement
        do {
            // SQLite writes out the views that one reads, which can double its size with each.
            rows = try Heap.limited(toBytes: Snapshot.sqlMemoryLimit) {
                try check(view) { tables.insert($0.lowercased()) }
                return try connection.prepare("SELECT * FROM \(quoted(view.name))")
            }
        } catch let error as SQLiteError where error.isOutOfMemory {
            throw Failure(.tooComplex, "needs more than \(Snapshot.sqlMemoryLimit >> 20) MiB of memory to compile")
        } catch let error as SQLiteError {
            throw Failure(.badSQL, "is refused by SQLite: \(error.message)", hint: hint(for: error.message))
        } catch {
            throw Failure(.notASelect, "must be one SELECT statement")
        }
        var described = view
        described.columns = (0..<rows.columnCount).map {
            View.Column(name: rows.columnName($0), attribute: rows.origin(of: $0).flatMap(attribute))
        }
        let all = layout.model.entities.indices
        let named = all.filter { entity in
            [layout.model.entities[entity].name, layout.model.entities[entity].historyName].contains {
                tables.contains($0.lowercased())
            }
        }
        described.sources = named.isEmpty && !tables.isEmpty ? Array(all) : named
        return described
    }

    private func check(_ view: View, reading noteTable: @escaping (String) -> Void) throws {
        let statement = try withExtendedLifetime(connection.allowOnlySelects(reading: noteTable)) {
            try connection.prepareLoneQuery(view.sql)
        }
        guard statement != nil else { throw Failure(.notASelect, "") }
        // Making it again shows what only a view may not have, such as a parameter.
        try connection.execute(Definition(view).drop)
        try connection.prepare(Definition(view).sql).run()
    }

    private func attribute(from origin: (table: String, column: String)) -> Attribute? {
        let table = quoted(origin.table)
        for entity in layout.model.entities.indices {
            let history = layout.history(entity)
            guard [layout.table(entity), history.versions, history.ends].contains(table) else { continue }
            if ["_from", "_to"].contains(origin.column) { return Attribute(name: origin.column, type: .timestamp) }
            return layout.model.columns(of: entity).first { $0.name == origin.column }?.attribute
        }
        return nil
    }

    private func hint(for message: String) -> String? {
        guard let missing = message.split(whereSeparator: " .".contains).last else { return nil }
        let model = layout.model
        var names: [String] = []
        if message.hasPrefix("no such table") { names = model.entities.map(\.name) }
        if message.hasPrefix("no such column") {
            names = model.entities.indices.flatMap { model.columns(of: $0).map(\.name) }
        }
        guard !names.contains(String(missing)) else { return nil }
        return nearestName(to: String(missing), among: Array(names.prefix(2000))).map { "Did you mean `\($0)`?" }
    }
}

extension Definition {
    init(_ view: View) {
        self.init(kind: .view, name: quoted(view.name), sql: "CREATE VIEW \(quoted(view.name)) AS \(view.sql)")
    }
}
