import Model
import Posix
import SQLite

/// The one writer. Any thread may call it, and calls that write take turns.
/// The caller holds the lock that keeps other processes from writing.
package final class Store: Sendable {
    package struct Setup: Sendable, Equatable {
        package var model: Model
        package var feeds: [FeedPolicy]
        /// How long followers can still learn of a deletion.
        package var history: Duration

        package init(model: Model, feeds: [FeedPolicy], history: Duration = .seconds(7 * 86400)) {
            self.model = model
            self.feeds = feeds
            self.history = history
        }
    }

    package let path: String

    /// Opens or creates the file. Nothing else works until `adopt` has succeeded once.
    package init(path: String) throws(Failure) { self.path = path }

    /// Brings the store to `setup` in one transaction. Where that would lose data it throws `data_loss` and keeps
    /// the earlier setup, unless `allowLoss`. A dry run changes nothing and gives the losses without throwing.
    @discardableResult
    package func adopt(_ setup: Setup, allowLoss: Bool = false, dryRun: Bool = false) throws(Failure) -> Migration {
        throw Failure(.store, "not built")
    }

    /// Waits for no merge.
    package func basis(for feed: String) throws(Failure) -> FetchBasis { throw Failure(.store, "not built") }

    /// In the order of the setup's feeds. Waits for no merge.
    package func feedRecords() throws(Failure) -> [FeedRecord] { throw Failure(.store, "not built") }

    /// Applies one refresh, and notes its success at the moment `now`, when its fetch began.
    /// Throws `model_changed` if `basis` no longer holds; the caller then fetches again.
    package func merge(
        _ spool: Spool, basis: FetchBasis, now: Int64, force: Bool = false, dryRun: Bool = false,
        cancellation: Cancellation? = nil
    ) throws(Failure) -> MergeResult {
        throw Failure(.store, "not built")
    }

    /// Notes how a refresh ended, after its merge or its failure. It never moves the version.
    package func recordAttempt(feed: String, at moment: Int64, error: Failure?, report: [UInt8]) throws(Failure) {
        throw Failure(.store, "not built")
    }

    /// Rule 18. `select` gives the rowids, and runs inside the transaction. Throws `denied`, or what `select` throws.
    package func delete(
        from entity: String, now: Int64, select: (Connection, Layout) throws -> [Int64]
    ) throws -> [String: Counts] {
        throw Failure(.store, "not built")
    }

    /// Copies one snapshot to a new file. It needs no writer.
    package static func backup(from path: String, to destination: String) throws(Failure) {
        throw Failure(.store, "not built")
    }
}
