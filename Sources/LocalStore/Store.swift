import SyncdModel
import SyncdPosix
import SyncdSQLite

/// The one writer. Any thread may call it, and calls that write take turns.
/// The caller holds the lock that keeps other processes from writing.
package final class Store: Sendable {
    package struct Setup: Sendable, Equatable {
        package var model: Model
        package var feeds: [FeedPolicy]
        /// How long followers can still learn of a deletion.
        package var history: Duration
        /// Lets a test take the way of a large load of scattered keys with a few rows.
        package var alwaysLoadsInBulk = false

        package init(model: Model, feeds: [FeedPolicy], history: Duration = .seconds(7 * 86400)) {
            self.model = model
            self.feeds = feeds
            self.history = history
        }
    }

    private struct Side {
        var connection: Connection?
        var adopted: (setup: Setup, catalog: Catalog)?
    }

    private static let largeSpool = 10_000

    package let path: String
    private let writing: Monitor<Side>
    /// A connection of its own, so that a fetch can start during a merge.
    private let reading = Monitor(Side())
    private let files = Monitor<OpenFiles?>(nil)
    private let readers = Monitor<ReadPool?>(nil)
    private let writesBehind = Monitor(true)

    /// Opens or creates the file. Nothing else works until `adopt` has succeeded once.
    package init(path: String) throws(Failure) {
        self.path = path
        writing = Monitor(Side(connection: try StoreFile.explaining(path) { try StoreFile.openToWrite(path) }))
    }

    deinit { close() }

    /// Brings the store to `setup` in one transaction. Where that would lose data it throws `data_loss` and keeps
    /// the earlier setup, unless `allowLoss`. A dry run changes nothing and gives the losses without throwing.
    @discardableResult
    package func adopt(_ setup: Setup, allowLoss: Bool = false, dryRun: Bool = false) throws(Failure) -> Migration {
        try StoreFile.explaining(path) {
            try writing.withLock { side in
                guard let connection = side.connection else { throw Failure.stopped }
                try checkFiles()
                let migration = try Migrator.migrate(connection, to: setup, allowLoss: allowLoss, dryRun: dryRun)
                if dryRun { return migration }
                files.withLock { $0 = $0 ?? OpenFiles(of: connection) }
                side.adopted = (setup, try Catalog(Layout(setup.model), connection: connection))
                reading.withLock { $0.adopted = side.adopted }
                return migration
            }
        }
    }

    /// Throws if one of the store's files has been removed or replaced. No write succeeds after that.
    package func checkFiles() throws(Failure) { try files.withLock { $0 }?.checkPresent() }

    /// Lets a write wait for these readers, so that their overlapping reads cannot make the WAL grow without end.
    package func coordinate(with pool: ReadPool) { readers.withLock { $0 = pool } }

    /// For a process that is not syncd's own, among whose descriptors the store must not look for its files.
    package func stopWritingBehind() { writesBehind.withLock { $0 = false } }

    /// Waits for no merge.
    package func basis(for feed: String) throws(Failure) -> FetchBasis {
        try read { connection, setup, catalog in
            guard let policy = setup.feeds.first(where: { $0.name == feed }),
                try StoreView(connection).header().modelFingerprint == catalog.fingerprint
            else { throw Failure.modelChanged }
            return try PartSurvey(policy, connection: connection, catalog: catalog).basis
        }
    }

    /// Looks through the feed's parts in one snapshot, which must be of `model`. Waits for no merge.
    package func survey<Result>(_ policy: FeedPolicy, model: Model, _ body: (PartSurvey) throws -> Result)
        throws(Failure) -> Result
    {
        try read { connection, setup, catalog in
            guard setup.feeds.first(where: { $0.name == policy.name })?.fingerprint == policy.fingerprint,
                setup.model == model, try StoreView(connection).header().modelFingerprint == catalog.fingerprint
            else { throw Failure.modelChanged }
            return try body(PartSurvey(policy, connection: connection, catalog: catalog))
        }
    }

    /// The notes of a part's `TaggedPage`s, by their numbers.
    package func pageNotes(ofPart row: Int) throws(Failure) -> [Int: [UInt8]] {
        try read { connection, _, _ in try PageTable(connection).notes(part: row) }
    }

    /// Nil unless the page is still the one that `note` describes.
    package func records(ofPage number: Int, part row: Int, note: [UInt8]) throws(Failure) -> [UInt8]? {
        try read { connection, _, _ in try PageTable(connection).records(part: row, number: number, note: note) }
    }

    /// In the order of the setup's feeds. Waits for no merge.
    package func feedRecords() throws(Failure) -> [FeedRecord] {
        try read { connection, _, _ in try FeedTable(connection).records() }
    }

    /// The feed's held and denied rows, and their problems, as they stand. Waits for no merge.
    package func standing(of feed: String) throws(Failure) -> MergeResult {
        try read { connection, _, catalog in
            guard try StoreView(connection).header().modelFingerprint == catalog.fingerprint else {
                throw Failure.modelChanged
            }
            var result = MergeResult()
            try Graph(connection, catalog: catalog, now: 0).reportStanding(
                of: FeedTable(connection).named(feed).id, in: &result)
            return result
        }
    }

    /// Applies one refresh, whose fetch began at `now`. If it `confirms` the whole feed, that is its last success.
    /// Throws `model_changed` if `basis` no longer holds; the caller then fetches again.
    package func merge(
        _ spool: Spool, basis: FetchBasis, now: Int64, force: Bool = false, confirms: Bool = true,
        cancellation: Cancellation? = nil, saved: SavedDocument? = nil
    ) throws(Failure) -> MergeResult {
        try StoreFile.explaining(path) {
            try write { writer in
                var writer = writer
                writer.saved = saved
                func merge() throws -> MergeResult {
                    try writer.merge(
                        spool, basis: basis, now: now, force: force, confirms: confirms, cancellation: cancellation)
                }
                return try spool.recordCount < Self.largeSpool || !writesBehind.withLock({ $0 })
                    ? merge() : writingBehind([path + "-wal", path], merge)
            }
        }
    }

    /// Notes how a refresh ended, after its merge or its failure. It never moves the version.
    package func recordAttempt(feed: String, at moment: Int64, error: Failure?, isUnchanged: Bool, report: [UInt8])
        throws(Failure)
    {
        try StoreFile.explaining(path) {
            try write { writer in
                let feeds = FeedTable(writer.connection)
                try writer.connection.writeRestarting(isDurable: false) { _ in
                    let id = try feeds.named(feed).id
                    try feeds.noteAttempt(id, at: moment, error: error, report: report)
                    try RunTable(writer.connection).note(
                        feed: id, started: moment, isUnchanged: isUnchanged, report: report)
                }
            }
        }
    }

    /// Notes which parts a refresh has asked for, although it stores nothing else.
    package func noteTried(_ parts: [[UInt8]], basis: FetchBasis, at moment: Int64) throws(Failure) {
        guard !parts.isEmpty else { return }
        try StoreFile.explaining(path) {
            try write { writer in
                let feed = try FeedTable(writer.connection).named(basis.feed)
                guard feed.generation == basis.generation else { return }
                try writer.connection.writeRestarting(isDurable: false) { _ in
                    for id in parts { try PartTable(writer.connection).noteTried(feed: feed.id, key: id, at: moment) }
                }
            }
        }
    }

    /// Rule 18. `select` gives the rowids, and runs inside the transaction. Throws `denied`, or what `select` throws.
    package func delete(
        from entity: String, now: Int64, select: (Connection, Layout) throws -> [Int64]
    ) throws -> [String: Counts] {
        do {
            return try write { writer in
                guard writer.setup.model.entityIndex(named: entity) != nil else { throw Failure.modelChanged }
                return try writer.delete(now: now) { try select(writer.connection, writer.catalog.shape.layout) }
            }
        } catch let error where error is SQLiteError || error is Damage {
            throw StoreFile.failure(for: error, path: path)
        }
    }

    /// Waits for the write in progress, and leaves all that is committed in the store's main file if no reader objects.
    package func close() {
        reading.withLock { $0 = Side() }
        writing.withLock { side in
            side.connection?.emptyWALIfIdle()
            side = Side()
        }
    }

    /// Copies one snapshot to a new file. It needs no writer.
    package static func backup(from path: String, to destination: String) throws(Failure) {
        let source = try StoreView.open(path: path)
        try StoreFile.explaining(destination) { try StoreFile.copy(source, of: path, to: destination) }
    }

    func write<Result>(_ body: (Writer) throws -> Result) throws -> Result {
        try writing.withLock { side in
            guard let connection = side.connection, let (setup, catalog) = side.adopted else { throw Failure.stopped }
            try checkFiles()
            defer { files.withLock { $0 }?.tidy(connection, readers: readers.withLock { $0 }) }
            let result = try body(Writer(connection: connection, setup: setup, catalog: catalog))
            try checkFiles()
            return result
        }
    }

    func read<Result>(_ body: (Connection, Setup, Catalog) throws -> Result) throws(Failure) -> Result {
        try StoreFile.explaining(path) {
            try reading.withLock { side in
                guard let (setup, catalog) = side.adopted else { throw Failure.stopped }
                let connection = try side.connection ?? StoreView.open(path: path)
                side.connection = connection
                try connection.execute("BEGIN")
                defer {
                    connection.resetAllStatements()
                    try? connection.execute("ROLLBACK")
                }
                return try body(connection, setup, catalog)
            }
        }
    }
}
