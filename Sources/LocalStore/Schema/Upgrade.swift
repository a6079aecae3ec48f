import SyncdSQLite

/// Takes a store's own tables from format 1 to `StoreFile.format`. A new store is made in format 1 and goes the same
/// way, so each table has one definition.
///
/// The steps run in the transaction of the writer's first migration, before the model changes. A dry run or a refused
/// migration undoes them, and readers never run them.
enum Upgrade {
    typealias Step = @Sendable (Connection) throws -> Void

    /// In the order in which they run.
    private static let steps: [Step] = [
        addHistory,
        addParts,
        RunTable.create,
        addUnshown,
        addVersionMaps,
        RejectionTable.create,
        WarningTable.create,
        dropSearchIndexes,
        redefineDerivedTimes,
    ]

    static func run(on connection: Connection) throws {
        for step in steps { try step(connection) }
        try connection.execute("PRAGMA user_version = \(StoreFile.format)")
    }
}

extension Connection {
    /// False for a store that no writer has brought to this format yet. A reader asks before it uses what a step adds.
    func isUpgraded() throws -> Bool { try integer("PRAGMA user_version") == StoreFile.format }
}
