import SyncdModel
import SyncdSQLite

/// One table, index, view or trigger.
struct Definition: Hashable {
    enum Kind: String { case table, index, view, trigger }

    let kind: Kind
    /// Quoted.
    let name: String
    let sql: String

    var drop: String { "DROP \(kind.rawValue) IF EXISTS \(name)" }
}

/// The SQL that makes a model's part of the store.
extension Shape {
    /// What holds no data of its own, and so can be dropped and made again.
    var derivedDefinitions: [Definition] {
        var all: [Definition] = []
        for entity in entities { all += indexes(of: entity) + searchDefinitions(of: entity) }
        for end in ends where end.links.side == 0 { all += indexes(of: end) }
        for end in ends where end.isPairwise { all.append(view(of: end)) }
        all += model.views?.map { Definition($0) } ?? []
        return all + derivedHistoryDefinitions
    }

    func columnDefinitions(of entity: EntityShape) -> [String] {
        model.columns(of: entity.index).map { column in
            let name = quoted(column.name)
            let type = column.attribute.type.sqlType
            if let expression = column.attribute.generatingSQL { return "\(name) \(type) AS (\n\(expression)\n)" }
            return "\(name) \(type)" + (entity.definition.key.contains(column.field) ? " NOT NULL" : "")
        }
    }

    func table(of entity: EntityShape, hasPrimaryKey: Bool = true) -> Definition {
        var parts = columnDefinitions(of: entity)
        if hasPrimaryKey { parts.append("PRIMARY KEY (\(list(model.keyColumns(of: entity.index))))") }
        for end in entity.ends where !end.isToMany && !end.keepsDeletedKey {
            parts.append(
                "FOREIGN KEY (\(list(model.columns(of: .relationship(end.index), in: entity.index)))) "
                    + "REFERENCES \(layout.table(end.target)) (\(list(model.keyColumns(of: end.target))))")
        }
        let name = layout.table(entity.index)
        return Definition(kind: .table, name: name, sql: "CREATE TABLE \(name) (\(parts.joined(separator: ", ")))")
    }

    /// `origin` is twice the feed's id, plus the side that states the link.
    func table(of end: End) -> Definition {
        Definition(
            kind: .table, name: end.links.table,
            sql: """
                CREATE TABLE \(end.links.table) (a INTEGER, b INTEGER, origin INTEGER, flags INTEGER, \
                position INTEGER, since INTEGER, alias INTEGER, PRIMARY KEY (a, b, origin)) WITHOUT ROWID
                """)
    }

    /// The primary key's index as an ordinary one.
    func keyIndex(of entity: EntityShape, named name: String) -> Definition {
        let target = "\(layout.table(entity.index)) (\(list(model.keyColumns(of: entity.index))))"
        return Definition(kind: .index, name: quoted(name), sql: "CREATE UNIQUE INDEX \(quoted(name)) ON \(target)")
    }

    /// `unique` gets a plain index: SQLite would check a unique one row by row, and refuse a swap.
    func indexes(of entity: EntityShape) -> [Definition] {
        layout.indexes(of: entity.index).map { wanted in
            let name = layout.ownName("index", entity.index) + "(\(wanted.stated.map(\.name).joined(separator: ",")))"
            return index(name, on: layout.table(entity.index), "(\(list(wanted.columns)))")
        }
    }

    func indexes(of end: End) -> [Definition] {
        let (entity, relationship) = layout.firstEnd(end.entity, end.index)
        let back = index(layout.ownName("back", entity, relationship), on: end.links.table, "(b, a, origin, flags)")
        guard !entities[end.entity].unique.isEmpty || !entities[end.target].unique.isEmpty else { return [back] }
        let name = layout.ownName("alias", entity, relationship)
        return [back, index(name, on: end.links.table, "(alias) WHERE alias IS NOT NULL")]
    }

    /// The full-text index, filled from the rows that are there, and the triggers that keep it in step.
    func searchDefinitions(of entity: EntityShape) -> [Definition] {
        let columns = entity.definition.search.map { quoted(entity.definition.attributes[$0].name) }
        guard !columns.isEmpty else { return [] }
        let search = layout.searchTable(entity.index)
        let names = entity.definition.search.map { layout.searchColumn(entity.definition.attributes[$0].name) }
            .joined(separator: ", ")
        func values(_ row: String) -> String {
            "\(row).rowid, " + columns.map { "\(Accents.function)(\(row).\($0))" }.joined(separator: ", ")
        }
        let add = "INSERT INTO \(search) (rowid, \(names)) VALUES (\(values("new")));"
        let remove = "INSERT INTO \(search) (\(search), rowid, \(names)) VALUES ('delete', \(values("old")));"
        let differs = columns.map { "new.\($0) IS NOT old.\($0)" }.joined(separator: " OR ")
        func trigger(_ event: String, _ body: String, when: String = "1") -> Definition {
            let name = quoted(layout.ownName("search-\(event.lowercased())", entity.index))
            let table = layout.table(entity.index)
            return Definition(
                kind: .trigger, name: name,
                sql: "CREATE TRIGGER \(name) AFTER \(event) ON \(table) WHEN \(when) BEGIN \(body) END")
        }
        // With `columnsize=0` it could not be scanned, and programs that count the rows of every table would fail.
        let table = Definition(
            kind: .table, name: search,
            sql: """
                CREATE VIRTUAL TABLE \(search) USING fts5(\(names), content='', \
                tokenize='unicode61 remove_diacritics 2'); INSERT INTO \(search) (rowid, \(names)) \
                SELECT \(values("t")) FROM \(layout.table(entity.index)) AS t
                """)
        return [
            table, trigger("INSERT", add), trigger("DELETE", remove), trigger("UPDATE", remove + add, when: differs),
        ]
    }

    /// For outside readers: the keys of both ends of each link that shows.
    private func view(of end: End) -> Definition {
        let owner = entities[end.entity].name
        var prefix = entities[end.target].name
        let own = model.keyColumns(of: end.entity).map { (column: $0.name, name: "\(owner)_\($0.name)") }
        let clashes = model.keyColumns(of: end.target).contains { column in
            own.contains { $0.name.lowercased() == "\(prefix)_\(column.name)".lowercased() }
        }
        if clashes { prefix = end.name }
        let columns =
            own.map { "p.\(quoted($0.column)) AS \(quoted($0.name))" }
            + model.keyColumns(of: end.target).map { "c.\(quoted($0.name)) AS \(quoted("\(prefix)_\($0.name)"))" }
        let name = quoted("\(owner)_\(end.name)")
        let links = end.links
        return Definition(
            kind: .view, name: name,
            sql: """
                CREATE VIEW \(name) AS SELECT \(columns.joined(separator: ", ")) FROM \(links.table) AS l \
                JOIN \(layout.table(end.entity)) AS p ON p.rowid = l.\(links.parent) \
                JOIN \(layout.table(end.target)) AS c ON c.rowid = l.\(links.child) \
                WHERE \(links.isShown("l")) AND NOT EXISTS (SELECT 1 FROM \(links.table) AS o \
                WHERE o.a = l.a AND o.b = l.b AND o.origin < l.origin AND \(links.isShown("o")))
                """)
    }

    func index(_ name: String, on table: String, _ rest: String) -> Definition {
        Definition(kind: .index, name: quoted(name), sql: "CREATE INDEX \(quoted(name)) ON \(table) \(rest)")
    }

    private func list(_ columns: [Column]) -> String { layout.names(columns).joined(separator: ", ") }
}

extension AttributeType {
    /// `INT`, because an `INTEGER` key would become the rowid, which syncd assigns.
    var sqlType: String {
        switch self {
        case .integer, .boolean: "INT"
        case .real: "REAL"
        case .text, .timestamp, .date, .json, .enumeration: "TEXT"
        }
    }
}
