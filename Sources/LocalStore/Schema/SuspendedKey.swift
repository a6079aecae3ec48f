import SyncdSQLite

/// An entity's table without the index of its key, for the length of a bulk insert within one transaction.
///
/// Keys in random order cost a page read and a page write each once their index outgrows the cache, and a sort does
/// not. SQLite cannot drop or add a primary key, which tools such as Datasette need to see. But on disk its index is a
/// unique index like any other, so this edits `sqlite_master` to call it one, which changes no other page.
struct SuspendedKey {
    private let connection: Connection
    private let table: String
    private let plainName: String
    private let plainIndex: Definition
    private let original: (tableSQL: String, indexName: String)

    init(of entity: EntityShape, in shape: Shape, on connection: Connection) throws {
        let found = try connection.cached(
            """
            SELECT t.sql, i.name FROM sqlite_master AS t JOIN sqlite_master AS i ON i.tbl_name = t.name
            WHERE t.type = 'table' AND t.name = ? AND i.type = 'index' AND i.sql IS NULL
            """)
        found.bind(1, entity.name)
        guard let original = try found.first({ ($0.bytes(0).string, $0.bytes(1).string) }) else {
            throw Damage(what: "the table \(entity.name) has no primary key")
        }
        self.connection = connection
        self.original = original
        table = entity.name
        plainName = shape.layout.ownName("key", entity.index)
        plainIndex = shape.keyIndex(of: entity, named: plainName)
        try rewrite(
            tableSQL: shape.table(of: entity, hasPrimaryKey: false).sql, index: original.1, as: plainName,
            indexSQL: plainIndex.sql)
        try connection.execute(plainIndex.drop)
    }

    func restore() throws {
        try connection.make([plainIndex])
        try rewrite(tableSQL: original.tableSQL, index: plainName, as: original.indexName, indexSQL: nil)
    }

    private func rewrite(tableSQL: String, index: String, as name: String, indexSQL: String?) throws {
        try connection.editSchema {
            try connection.describe(table, as: table, sql: tableSQL)
            try connection.describe(index, as: name, sql: indexSQL)
        }
        // This reads the schema, so one that SQLite would not accept is never committed.
        try connection.execute("SELECT 1 FROM \(quoted(table)) INDEXED BY \(quoted(name)) LIMIT 0")
    }
}

extension Connection {
    /// Lets `body` write to `sqlite_master`, and then has every connection read the schema again.
    func editSchema(_ body: () throws -> Void) throws {
        let version = try integer("PRAGMA schema_version") ?? 0
        // A savepoint makes full-text indexes write what they hold in memory, since a new schema opens them anew.
        try execute("SAVEPOINT flush; RELEASE flush; PRAGMA writable_schema = ON")
        defer { try? execute("PRAGMA writable_schema = RESET") }
        try body()
        try execute("PRAGMA schema_version = \(version + 1)")
    }

    func describe(_ name: String, as newName: String, sql: String?) throws {
        let update = try prepare("UPDATE sqlite_master SET name = ?2, sql = ?3 WHERE name = ?1 AND type <> 'trigger'")
        update.bind(1, name)
        update.bind(2, newName)
        if let sql { update.bind(3, sql) }
        try update.run()
    }
}
