import SyncdPosix

/// Time as the scheduler sees it.
package protocol SchedulerClock: Sendable {
    /// Microseconds since 1970. It can jump, so it only labels moments.
    var now: Int64 { get }
    /// Never jumps, and goes on while the machine is suspended. Everything falls due by it.
    var uptime: Duration { get }
    /// Returns at the deadline, or sooner. A `wake` since the last sleep ends it at once.
    func sleep(until deadline: Duration?)
    func wake()
}

package final class SystemClock: SchedulerClock {
    /// A timed wait stands still during a suspend, so this is how late a feed can be after one.
    private static let longestSleep = Duration.seconds(30)

    private let isWoken = Monitor(false)

    package init() {}

    package var now: Int64 { WallClock.now }
    package var uptime: Duration { ThisProcess.uptime }

    package func sleep(until deadline: Duration?) {
        let timeout = min(deadline.map { $0 - uptime } ?? Self.longestSleep, Self.longestSleep)
        _ = isWoken.wait(timeout: timeout) { isWoken -> Void? in
            defer { isWoken = false }
            return isWoken ? () : nil
        }
    }

    package func wake() { isWoken.update { $0 = true } }
}
