import SyncdBytes
import SyncdModel
import SyncdSQLite

/// An entity's own table. Values are in the order of `EntityShape.columns`.
final class RowTable {
    let entity: EntityShape
    private let connection: Connection
    private let table: String
    private let names: [String]
    private let select: LazyStatement
    private let selectKey: LazyStatement
    private let selectByKey: LazyStatement
    private let insertOne: LazyStatement
    private let deleteOne: LazyStatement
    /// By the columns that they set, since SQLite rewrites the index of every column that an update names.
    private var updates: [[Int]: Statement] = [:]
    private static let updateCacheLimit = 256
    /// How many updates have set each column.
    @exclusivity(unchecked) private(set) var updateCounts: [Int]
    /// A row is often read for its claim's values, and then again to compare.
    private var lastLoaded: (id: Int, values: [Value])?

    init(_ connection: Connection, entity: EntityShape, table: String) {
        let names = entity.columns.map { quoted($0.name) }
        let key = names[..<entity.keyCount]
        let all = names.joined(separator: ",")
        self.entity = entity
        self.connection = connection
        self.table = table
        self.names = names
        updateCounts = Array(repeating: 0, count: names.count)
        select = LazyStatement(connection, "SELECT \(all) FROM \(table) WHERE rowid = ?")
        selectKey = LazyStatement(connection, "SELECT \(key.joined(separator: ",")) FROM \(table) WHERE rowid = ?")
        selectByKey = LazyStatement(connection, "SELECT rowid FROM \(table) WHERE \(Self.matching(key))")
        insertOne = LazyStatement(
            connection, "INSERT INTO \(table) (rowid,\(all)) VALUES (\(placeholders(names.count + 1)))")
        deleteOne = LazyStatement(connection, "DELETE FROM \(table) WHERE rowid = ?")
    }

    var isEmpty: Bool { get throws { try !connection.cached("SELECT 1 FROM \(table)").hasRow() } }

    func count(upTo limit: Int) throws -> Int {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM \(table) LIMIT ?)"
        return try connection.cached(sql).with(limit).first { $0.int(0) } ?? 0
    }

    func load(_ id: Int) throws -> [Value] {
        if let lastLoaded, lastLoaded.id == id { return lastLoaded.values }
        let values = try read(select, id)
        lastLoaded = (id, values)
        return values
    }

    /// Lends the row as it lies in the store. `body` must not write.
    @inline(__always) func withRow<Result>(_ id: Int, _ body: (Statement) throws -> Result) throws -> Result {
        guard let result = try select().with(id).first(body) else { throw removal }
        return result
    }

    func keyValues(_ id: Int) throws -> [Value] {
        if let lastLoaded, lastLoaded.id == id { return Array(lastLoaded.values[..<entity.keyCount]) }
        return try read(selectKey, id)
    }

    func find(key: ByteSlice) throws -> Int? {
        var reader = ByteReader(key)
        let statement = try selectByKey()
        statement.bindEncoded(&reader, count: entity.keyCount)
        return try statement.first { $0.int(0) }
    }

    /// Gives each row's id and encoded key.
    func forEachKey(_ body: (Int, ByteSlice) throws -> Void) throws {
        let rows = try connection.prepare(
            "SELECT rowid, \(names[..<entity.keyCount].joined(separator: ",")) FROM \(table)")
        var key = ByteBuffer()
        while try rows.nextRow() {
            key.removeAll()
            for column in 1...entity.keyCount { key.appendValue(rows.value(column)) }
            try body(rows.int(0), key.slice)
        }
    }

    /// The rows that have these values, none of them null, in these columns.
    func find(_ values: [Value], in columns: [Int]) throws -> [Int] {
        let statement = try connection.cached(
            "SELECT rowid FROM \(table) WHERE \(Self.matching(columns.map { names[$0] })) ORDER BY +rowid")
        for (offset, value) in values.enumerated() { statement.bind(offset + 1, stored: value) }
        return try statement.map { $0.int(0) }
    }

    func ids(from first: Int) throws -> [Int] {
        try connection.cached("SELECT rowid FROM \(table) WHERE rowid >= ?").with(first).map { $0.int(0) }
    }

    /// Those of the rows from `first` on that have the same values in these columns as another row.
    func ids(from first: Int, sharing columns: [Int]) throws -> [Int] {
        let same = columns.map { "o.\(names[$0]) = t.\(names[$0])" }.joined(separator: " AND ")
        let sql = """
            SELECT t.rowid FROM \(table) AS t WHERE t.rowid >= ?
            AND EXISTS (SELECT 1 FROM \(table) AS o WHERE \(same) AND +o.rowid <> t.rowid)
            """
        return try connection.cached(sql).with(first).map { $0.int(0) }
    }

    func undenied(attribute: Int, below limit: Value) throws -> [Int] {
        let column = quoted(entity.definition.attributes[attribute].name)
        let statement = try connection.cached(
            """
            SELECT t.rowid FROM \(table) AS t WHERE t.\(column) < ? AND NOT EXISTS
            (SELECT 1 FROM _waiting AS w WHERE w.node = t.rowid AND w.kind & \(Node.State.denied.rawValue))
            """)
        statement.bind(1, stored: limit)
        return try statement.map { $0.int(0) }
    }

    func insert(_ id: Int, values: [Value]) throws {
        let statement = try insertOne().with(id)
        for (offset, value) in values.enumerated() { statement.bind(offset + 2, stored: value) }
        do { try statement.run() } catch { throw entity.explain(error, writing: [values]) }
    }

    /// Each row takes its id, then its values.
    func makeInserter() -> BatchInserter {
        let inserter = BatchInserter(connection, table: table, columns: ["rowid"] + names)
        inserter.explain = { [entity] error, rows in entity.explain(error, writing: rows.map { Array($0.dropFirst()) })
        }
        return inserter
    }

    /// Sets `columns` to what `values`, which goes by column, has for them.
    func update(_ id: Int, columns: [Int], from values: [Value]) throws {
        lastLoaded = nil
        let statement = try updates[columns] ?? prepareUpdate(of: columns)
        for (offset, column) in columns.enumerated() {
            statement.bind(offset + 1, stored: values[column])
            updateCounts[column] += 1
        }
        statement.bind(columns.count + 1, id)
        do {
            try statement.run()
        } catch {
            guard error.isStatementsFault, var row = try? read(select, id) else { throw error }
            for column in columns { row[column] = values[column] }
            throw entity.explain(error, writing: [row])
        }
    }

    func delete(_ id: Int) throws {
        lastLoaded = nil
        try deleteOne().with(id).run()
    }

    private func prepareUpdate(of columns: [Int]) throws -> Statement {
        if updates.count >= Self.updateCacheLimit { updates.removeAll() }
        let assignments = columns.map { "\(names[$0]) = ?" }.joined(separator: ",")
        let statement = try connection.prepare("UPDATE \(table) SET \(assignments) WHERE rowid = ?")
        updates[columns] = statement
        return statement
    }

    private func read(_ statement: LazyStatement, _ id: Int) throws -> [Value] {
        guard let values = try statement().with(id).first({ row in (0..<row.columnCount).map { Value(row.value($0)) } })
        else { throw removal }
        return values
    }

    private var removal: Damage { Damage(what: "a row of \(entity.name) was removed from outside") }

    private static func matching(_ names: some Sequence<String>) -> String {
        names.map { "\($0) = ?" }.joined(separator: " AND ")
    }
}
