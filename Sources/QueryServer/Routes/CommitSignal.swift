import SyncdPosix

/// Tells followers that the store has committed. One that waits holds no snapshot and uses no CPU.
final class CommitSignal: Sendable {
    /// A commit wakes every follower at once, and they must not take all the readers' connections.
    private static let readersAtOnce = 4

    private let next = Monitor<Latch?>(nil)
    private let readers = Monitor(0)

    /// Opens at the next commit. Take it before reading, so that no commit falls between the read and the wait.
    func nextCommit() throws -> Latch {
        try next.withLock { next in
            let latch = try next ?? Latch()
            next = latch
            return latch
        }
    }

    func wakeAll() { next.withLock { $0.take() }?.open() }

    func takingTurns<Result>(_ read: () throws -> Result) rethrows -> Result {
        readers.wait { count -> Void? in
            guard count < Self.readersAtOnce else { return nil }
            count += 1
            return ()
        }
        defer { readers.update { $0 -= 1 } }
        return try read()
    }
}
