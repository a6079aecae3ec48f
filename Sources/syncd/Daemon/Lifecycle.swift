import Glibc
import SyncdConfiguration
import SyncdPosix

/// The daemon from start to exit. The main thread only takes signals and feeds the watchdog, so nothing slow delays it.
final class Lifecycle: Sendable {
    private struct State {
        /// Nil while it starts.
        var daemon: Daemon?
        var wantsReload = false
    }

    /// After this it exits with whatever is still under way, which is as safe as a kill.
    private static let stopTime = Duration.seconds(3)
    /// How often to tell systemd that a start is still going on, as it is in a long migration.
    private static let startingInterval = Duration.seconds(10)

    private let listener: Listener
    private let state = Monitor(State())

    private init(listener: Listener) { self.listener = listener }

    static func run(_ invocation: Invocation) throws -> Never {
        let signals = Signals(holding: [SIGTERM, SIGINT, SIGHUP])
        ThisProcess.raiseFileLimit()
        let passed = try ServiceManager.passedSocket()
        let configuration = try invocation.loadConfiguration()
        let lock = try StoreLock(store: configuration.storePath)
        guard try lock.tryToBeDaemon() else {
            throw CommandError(.failed, "another syncd is already running for \(configuration.storePath)")
        }
        let path = invocation.value(of: "socket") ?? configuration.socketPath
        let listener =
            try passed.map(Listener.init) ?? Listener(path: path, mode: configuration.socketMode, owner: lock.owner())
        lock.announce(socket: listener.path)
        let lifecycle = Lifecycle(listener: listener)
        try Worker { lifecycle.control(configuration, lock: lock) }
        lifecycle.take(signals)
    }

    /// Starts the daemon, then does its reloads.
    private func control(_ configuration: Configuration, lock: StoreLock) {
        let daemon: Daemon
        do {
            if try !lock.tryToWrite() {
                Log.write(.info, "waiting for a command that is writing to \(configuration.storePath)")
                while try !lock.tryToWrite() { _ = Cancellation().sleep(for: StoreLock.pollInterval) }
            }
            daemon = try Daemon(store: LockedStore(configuration, lock: lock), listener: listener)
        } catch {
            Log.write(error)
            listener.remove()
            CommandError(error).status.exit()
        }
        state.withLock { $0.daemon = daemon }
        ServiceManager.notify("READY=1", "STATUS=Serving at \(listener.path)")
        while true {
            state.wait { state -> Void? in
                defer { state.wantsReload = false }
                return state.wantsReload ? () : nil
            }
            ServiceManager.notify("RELOADING=1")
            do {
                try daemon.reload()
                ServiceManager.notify("READY=1", "STATUS=Serving at \(listener.path)")
            } catch {
                Log.write(error, consequence: "the reload failed, so the earlier configuration stays")
                ServiceManager.notify("READY=1", "STATUS=The last reload failed: \(CommandError(error).summary)")
            }
        }
    }

    private func take(_ signals: Signals) -> Never {
        let watchdog = ServiceManager.watchdogInterval
        while true {
            let daemon = state.withLock { $0.daemon }
            if daemon == nil {
                ServiceManager.notify("EXTEND_TIMEOUT_USEC=\((Self.startingInterval * 6).microseconds)")
            }
            if watchdog != nil {
                // This hangs if the scheduler does, and then systemd restarts the service.
                _ = daemon?.scheduler.progress
                ServiceManager.notify("WATCHDOG=1")
            }
            let timeout = [watchdog, daemon == nil ? Self.startingInterval : nil].compactMap(\.self).min()
            switch signals.next(within: timeout) {
            case nil: continue
            case SIGHUP: state.update { $0.wantsReload = true }
            default: stop()
            }
        }
    }

    private func stop() -> Never {
        ServiceManager.notify("STOPPING=1")
        listener.remove()
        let stopped = Cancellation()
        // Even the log can block, if nobody reads it.
        _ = try? Worker { [state] in
            Log.write(.info, "stopping")
            state.withLock { $0.daemon }?.stop()
            stopped.cancel()
        }
        _ = stopped.sleep(for: Self.stopTime)
        Scratch.removeAll()
        ExitStatus.done.exit()
    }
}
