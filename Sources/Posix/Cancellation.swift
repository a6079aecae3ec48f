import Synchronization

/// Tells long work on other threads to stop.
package final class Cancellation: Sendable {
    private let flag = Atomic(false)
    private let sleepers = Monitor(())

    package init() {}

    package var isCancelled: Bool { flag.load(ordering: .relaxed) }

    package func cancel() { sleepers.update { _ in flag.store(true, ordering: .relaxed) } }

    /// Sleeps, and gives false if it was cut short.
    package func sleep(for duration: Duration) -> Bool {
        sleepers.wait(timeout: duration) { _ in isCancelled ? () : nil } == nil
    }
}
