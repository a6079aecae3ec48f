import SyncdSQLite

extension Upgrade {
    @Sendable static func addHistory(_ connection: Connection) throws {
        try connection.execute(
            """
            ALTER TABLE _versions ADD COLUMN at INTEGER;
            CREATE TABLE _histories (entity INTEGER PRIMARY KEY, started INTEGER, first INTEGER, latest INTEGER,
                pruned INTEGER);
            CREATE TABLE _replays (feed INTEGER, path TEXT, commit_id TEXT, at INTEGER, PRIMARY KEY (feed, path))
                WITHOUT ROWID;
            """)
    }
}
