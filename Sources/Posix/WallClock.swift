import Glibc

package enum WallClock {
    /// Microseconds since 1970, the unit of every stored moment. It can jump.
    package static var now: Int64 {
        var time = timespec()
        clock_gettime(CLOCK_REALTIME, &time)
        return Int64(time.tv_sec) * 1_000_000 + Int64(time.tv_nsec) / 1000
    }
}

extension Duration {
    /// Whole microseconds, held to a range where adding a moment cannot overflow.
    package var microseconds: Int64 {
        let (seconds, attoseconds) = max(min(self, .seconds(1 << 40)), .seconds(-(1 << 40))).components
        return seconds * 1_000_000 + attoseconds / 1_000_000_000_000
    }
}
