import Glibc
import SyncdPosix

/// What systemd hands a service, and what it wants to hear. Without systemd, none of this does anything.
enum ServiceManager {
    private static let firstPassedDescriptor: Int32 = 3

    /// How often to send `WATCHDOG=1`.
    static var watchdogInterval: Duration? {
        guard ThisProcess.variable("WATCHDOG_PID").map(isThisProcess) ?? true,
            let microseconds = ThisProcess.variable("WATCHDOG_USEC").flatMap({ Int64($0) }), microseconds > 0
        else { return nil }
        return max(.microseconds(microseconds / 2), .milliseconds(1))
    }

    /// Each is `KEY=value`.
    static func notify(_ assignments: String...) {
        guard let socket = ThisProcess.variable("NOTIFY_SOCKET") else { return }
        try? UnixSocket.send(assignments.map(\.visible).joined(separator: "\n"), to: socket)
    }

    /// `Type=notify-reload` matches this to its signal by the time.
    static func notifyReloading() {
        var now = timespec()
        clock_gettime(CLOCK_MONOTONIC, &now)
        notify("RELOADING=1", "MONOTONIC_USEC=\(Int64(now.tv_sec) * 1_000_000 + Int64(now.tv_nsec) / 1000)")
    }

    /// The socket that activated this process.
    static func passedSocket() throws(CommandError) -> (socket: File, path: String)? {
        guard ThisProcess.variable("LISTEN_PID").map(isThisProcess) == true,
            let count = ThisProcess.variable("LISTEN_FDS"), count != "0"
        else { return nil }
        let socket = File(owning: firstPassedDescriptor, name: "the socket from systemd")
        guard count == "1", let path = UnixSocket.listeningPath(of: socket) else {
            throw .usage(
                "syncd needs exactly one listening Unix socket from systemd",
                hint: "Give the socket unit one ListenStream= with a path, and Accept=no.")
        }
        return (socket, path)
    }

    private static func isThisProcess(_ text: String) -> Bool { pid_t(text) == getpid() }
}
