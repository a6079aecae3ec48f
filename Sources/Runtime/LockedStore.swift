import SyncEngine
import SyncdConfiguration
import SyncdLocalStore
import SyncdPosix

/// A store that this process alone writes.
package struct LockedStore: Sendable {
    package let configuration: Configuration
    package let mirror: Mirror
    /// Nil for a copy that no one else knows.
    private let lock: StoreLock?

    /// `original` is the path of the store that this one is a copy of.
    package init(
        _ configuration: Configuration, lock: StoreLock?, original: String? = nil,
        environment: [String: String] = ThisProcess.environment
    ) throws {
        self.configuration = configuration
        self.lock = lock
        mirror = Mirror(
            store: try Store(path: configuration.storePath), environment: environment, original: original)
    }

    /// Runs `body`, then closes the store while the lock is still held.
    package func use<Result>(_ body: () throws -> Result) rethrows -> Result {
        defer { withExtendedLifetime(lock) { mirror.store.close() } }
        return try body()
    }

    @discardableResult
    package func adopt(allowLoss: Bool = false) throws -> Migration {
        try mirror.adopt(configuration.setup, feeds: configuration.feeds, allowLoss: allowLoss)
    }
}
