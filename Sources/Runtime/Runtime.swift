import SyncEngine
import SyncdConfiguration
import SyncdLocalStore
import SyncdPosix
import SyncdQueryServer

/// A store, its scheduler and its reads, wired together. It writes no output and listens nowhere.
package final class Runtime: Sendable {
    package let scheduler: Scheduler
    package let reads: ReadService
    private let locked: LockedStore
    private let current: Monitor<Configuration>
    /// The scheduler and the reads each call the other, so one hold has to end with `stop`.
    private let followers: Monitor<ReadService?>

    package var store: Store { locked.mirror.store }
    package var activities: Activities { locked.mirror.activities }
    package var configuration: Configuration { current.withLock { $0 } }

    /// The store has adopted its configuration. Nothing is refreshed before `schedule`.
    package init(
        _ locked: LockedStore, mode: Scheduler.Mode, options: ReadService.Options,
        observer: @escaping Scheduler.Observer = { _, _ in }
    ) throws(SystemError) {
        let followers = Monitor<ReadService?>(nil)
        let scheduler = try Scheduler(mode, refresher: locked.mirror) { report, earlierFailures in
            followers.withLock { $0 }?.storeDidCommit()
            observer(report, earlierFailures)
        }
        let reads = ReadService(storePath: locked.configuration.storePath, options: options) {
            scheduler.freshen(entities: $0, maxAge: $1)
        }
        followers.withLock { $0 = reads }
        locked.mirror.store.coordinate(with: reads.pool)
        (self.locked, self.scheduler, self.reads, self.followers) = (locked, scheduler, reads, followers)
        current = Monitor(locked.configuration)
    }

    /// Hands the feeds to the scheduler, as they stand in the store.
    package func schedule() throws {
        let configuration = configuration
        scheduler.configure(configuration.feeds, model: configuration.model, records: try store.feedRecords())
    }

    /// Brings the store to another configuration, or else leaves the earlier one whole. `schedule` has to follow.
    package func adopt(_ new: Configuration, allowLoss: Bool) throws -> Migration {
        let migration = try locked.mirror.adopt(new.setup, feeds: new.feeds, allowLoss: allowLoss)
        current.withLock { $0 = new }
        reads.storeDidCommit()
        return migration
    }

    /// The scheduler knows how the feeds stand even when the disk is too full to record it. The store counts the rows.
    package func statuses() -> [FeedStatus] {
        var statuses = scheduler.statuses
        let rows = Dictionary(((try? store.feedRecords()) ?? []).map { ($0.name, $0.rows) }) { first, _ in first }
        let faults = (try? store.faults()) ?? [:]
        for (index, status) in statuses.enumerated() {
            statuses[index].rows = rows[status.name] ?? status.rows
            statuses[index].faults = faults[status.name] ?? status.faults
            statuses[index].activity = activities.activity(of: status.name)
        }
        return statuses
    }

    package func delete(_ request: Request) throws -> BatchDelete.Outcome {
        let outcome = try BatchDelete(request, model: configuration.model).run(on: store)
        reads.storeDidCommit()
        return outcome
    }

    /// Cancels the refreshes, and waits a while for them to end. The store stays open.
    package func stop(waiting timeout: Duration) {
        scheduler.stop(waiting: timeout)
        followers.withLock { $0 = nil }
    }
}
