import Glibc

/// Signals that are held back until a thread asks for them, so that no handler ever runs.
package struct Signals: Sendable {
    private let numbers: [Int32]

    /// Call it before the first thread starts, since threads inherit what is held back.
    package init(holding numbers: [Int32]) {
        self.numbers = numbers
        var set = self.set
        pthread_sigmask(SIG_BLOCK, &set, nil)
    }

    /// Turns a closed pipe and a file that grows past its limit into errors.
    package static func ignoreFailedWrites() {
        signal(SIGPIPE, SIG_IGN)
        signal(SIGXFSZ, SIG_IGN)
    }

    /// The same for this thread and those that it starts, in a process whose signals are not ours to change.
    package static func holdFailedWrites() { _ = Signals(holding: [SIGPIPE, SIGXFSZ]) }

    /// Ends the process as the signal would have, so that a shell can tell.
    package static func die(of number: Int32) -> Never {
        var set = Signals(holding: [number]).set
        signal(number, SIG_DFL)
        pthread_sigmask(SIG_UNBLOCK, &set, nil)
        raise(number)
        _exit(128 + number)
    }

    /// Nil if the time passed, or the wait was interrupted.
    package func next(within timeout: Duration? = nil) -> Int32? {
        var set = self.set
        var time = timespec()
        if let microseconds = timeout?.microseconds {
            time = timespec(tv_sec: Int(microseconds / 1_000_000), tv_nsec: Int(microseconds % 1_000_000) * 1000)
        }
        let number = timeout == nil ? sigwaitinfo(&set, nil) : sigtimedwait(&set, nil, &time)
        return number > 0 ? number : nil
    }

    private var set: sigset_t {
        var set = sigset_t()
        sigemptyset(&set)
        for number in numbers { sigaddset(&set, number) }
        return set
    }
}
