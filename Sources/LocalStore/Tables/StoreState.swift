import SyncdSQLite

/// The store's counters, read at the start of a transaction and written at its end.
struct StoreState: Equatable {
    let identity: Int
    /// Makes this store's hashes ones that a server cannot aim at.
    let seed: UInt64
    var version: Int
    /// Deletions up to this version are forgotten.
    var horizon: Int
    var nextNode: Int
    /// Orders the changes of claims (rule 8).
    var nextStamp: Int

    init(_ connection: Connection) throws {
        let row = try connection.cached("SELECT identity, seed, version, horizon, next_node, next_stamp FROM _state")
        guard try row.nextRow() else { throw Damage(what: "_state is empty") }
        defer { row.reset() }
        identity = row.int(0)
        seed = UInt64(bitPattern: row.integer(1))
        (version, horizon, nextNode, nextStamp) = (row.int(2), row.int(3), row.int(4), row.int(5))
    }

    func save(to connection: Connection) throws {
        try connection.cached("UPDATE _state SET version = ?, horizon = ?, next_node = ?, next_stamp = ?")
            .with(version, horizon, nextNode, nextStamp).run()
    }
}
