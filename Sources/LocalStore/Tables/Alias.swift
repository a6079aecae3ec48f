import SyncdBytes
import SyncdModel
import SyncdSQLite

/// Starts the key of an alias: a node that stands for a unique value. The attribute's index and the value follow.
let aliasMark: UInt8 = 0xff

func aliasKey(attribute: Int, value: Value) -> [UInt8] {
    var buffer = ByteBuffer()
    buffer.append(aliasMark)
    buffer.appendCount(attribute)
    buffer.appendValue(value)
    return buffer.slice.array
}

func decodeAlias(_ key: [UInt8]) -> (attribute: Int, value: Value) {
    key.withSlice { bytes in
        var reader = ByteReader(bytes)
        _ = reader.byte()
        return (reader.count(), Value(reader.value()))
    }
}

extension EntityShape {
    /// The attributes that are unique by themselves, which references can go `by`.
    var aliasColumns: [(attribute: Int, column: Int)] {
        incoming.isEmpty
            ? []
            : unique.compactMap { item in
                guard item.count == 1, case .attribute(let attribute) = columns[item[0]].field else { return nil }
                return (attribute, item[0])
            }
    }

    func aliasKeys(in row: [Value]) -> [[UInt8]] {
        aliasColumns.filter { row[$0.column] != .null }.map { aliasKey(attribute: $0.attribute, value: row[$0.column]) }
    }

    func isKey(_ attribute: Int) -> Bool { definition.key.contains(.attribute(attribute)) }
}

/// `_unshown`: the unique values that are said of a row but are not in its table, as when it is held. A reference `by`
/// such a value finds the row here.
struct UnshownTable {
    let connection: Connection

    /// `entity` is its id in the store, and `key` an alias's.
    func nodes(entity: Int, key: [UInt8]) throws -> [Int] {
        let statement = try connection.cached("SELECT node FROM _unshown WHERE entity = ? AND alias = ?")
        statement.bind(2, bytes: key)
        return try statement.with(entity).map { $0.int(0) }
    }

    func keys(of node: Int) throws -> [[UInt8]] {
        try connection.cached("SELECT alias FROM _unshown WHERE node = ?").with(node).map { $0.bytes(0).array }
    }

    func replace(_ keys: [[UInt8]], of node: Int, entity: Int) throws {
        try connection.cached("DELETE FROM _unshown WHERE node = ?").with(node).run()
        for key in keys {
            let statement = try connection.cached("INSERT OR REPLACE INTO _unshown VALUES (?1, ?3, ?2)")
            statement.bind(3, bytes: key)
            try statement.with(node, entity).run()
        }
    }
}

extension Upgrade {
    @Sendable static func addUnshown(_ connection: Connection) throws {
        try connection.execute(
            """
            CREATE TABLE _unshown (node INTEGER, alias BLOB, entity INTEGER, PRIMARY KEY (node, alias)) WITHOUT ROWID;
            CREATE INDEX _unshown_by_alias ON _unshown (entity, alias);
            """)
    }
}
