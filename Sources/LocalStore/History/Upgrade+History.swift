import SyncdSQLite

extension Upgrade {
    /// The time that followers and row histories give a version, which may be other than the clock's `moment`.
    @Sendable static func addHistory(_ connection: Connection) throws {
        try connection.execute("ALTER TABLE _versions ADD COLUMN at INTEGER")
    }
}
