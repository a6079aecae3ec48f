import Synchronization

/// Tells long work on other threads to stop.
package final class Cancellation: Sendable {
    private let flag = Atomic(false)
    private let sleepers = Monitor(())
    private let observers = Monitor((lastID: 0, handlers: [Int: @Sendable () -> Void]()))

    package init() {}

    package var isCancelled: Bool { flag.load(ordering: .relaxed) }

    package func cancel() {
        sleepers.update { _ in flag.store(true, ordering: .relaxed) }
        observers.withLock { for handler in $0.handlers.values { handler() } }
    }

    /// Runs `body`, and calls `handler` if this is cancelled before or meanwhile, but never after `body` has ended.
    package func during<Result>(
        _ body: () throws -> Result, onCancel handler: @escaping @Sendable () -> Void
    ) rethrows -> Result {
        let id = observers.withLock {
            $0.lastID += 1
            $0.handlers[$0.lastID] = handler
            return $0.lastID
        }
        defer { observers.withLock { $0.handlers[id] = nil } }
        if isCancelled { handler() }
        return try body()
    }

    /// Sleeps, and gives false if it was cut short.
    package func sleep(for duration: Duration) -> Bool {
        sleepers.wait(timeout: duration) { _ in isCancelled ? () : nil } == nil
    }
}
