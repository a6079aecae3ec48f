import Glibc
import SyncdConfiguration
import SyncdPosix
import SyncdQueryServer
import SyncdRuntime

/// The daemon from start to exit. The main thread only takes signals and feeds the watchdog, so nothing slow delays it.
final class Lifecycle: Sendable {
    private struct State {
        /// Nil while it starts.
        var daemon: Daemon?
        var wantsReload = false
        var suspectsStore = false
    }

    /// After this it exits with whatever is still under way, which is as safe as a kill.
    private static let stopTime = Duration.seconds(3)
    /// How often to tell systemd that a start is still going on, as it is in a long migration.
    private static let startingInterval = Duration.seconds(10)

    /// How often to see that the store's files are still there, where no refresh finds out.
    private static let storeCheckInterval = Duration.seconds(30)
    /// How long the socket still answers before an exit with a failure.
    private static let farewellTime = Duration.milliseconds(500)

    private let listener: Listener
    private let state = Monitor(State())

    private init(listener: Listener) { self.listener = listener }

    static func run(_ invocation: Invocation) throws -> Never {
        let signals = Signals(holding: [SIGTERM, SIGINT, SIGHUP])
        ThisProcess.raiseFileLimit()
        let passed = try ServiceManager.passedSocket()
        do {
            try start(invocation, passed: passed).take(signals)
        } catch {
            if let passed { refuseClients(at: passed.socket, because: error) }
            throw error
        }
    }

    private static func start(_ invocation: Invocation, passed: (socket: File, path: String)?) throws -> Lifecycle {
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
        return lifecycle
    }

    /// A client that is left waiting at systemd's socket would start the service again and again.
    private static func refuseClients(at socket: File, because error: any Error) {
        let summary = "syncd cannot start: \(CommandError(error).summary)"
        ServiceManager.notify("STATUS=\(summary)")
        let refusal = RequestError(.init(status: 503, code: "57P03"), summary)
        let server = try? Server(listening: socket.descriptor, reads: ReadService(storePath: "")) { _ in
            refusal.response
        }
        _ = Cancellation().sleep(for: farewellTime)
        server?.stop()
    }

    /// Starts the daemon, then does its reloads and watches over its store.
    private func control(_ configuration: Configuration, lock: StoreLock) {
        let daemon: Daemon
        do {
            if try !lock.tryToWrite() {
                Log.write(.info, "waiting for a command that is writing to \(configuration.storePath)")
                while try !lock.tryToWrite() { _ = Cancellation().sleep(for: StoreLock.pollInterval) }
            }
            daemon = try Daemon(store: LockedStore(configuration, lock: lock), listener: listener) { [state] in
                state.update { $0.suspectsStore = true }
            }
        } catch {
            Log.write(error)
            if listener.isPassed { Self.refuseClients(at: listener.socket, because: error) }
            listener.remove()
            CommandError(error).status.exit()
        }
        state.withLock { $0.daemon = daemon }
        daemon.notifyServing()
        while true {
            let wantsReload: Bool? = state.wait(timeout: Self.storeCheckInterval) { state in
                defer { (state.wantsReload, state.suspectsStore) = (false, false) }
                return state.wantsReload || state.suspectsStore ? state.wantsReload : nil
            }
            do {
                try daemon.store.checkFiles()
            } catch {
                // Closing copies what is in a removed WAL into the store, and the next start opens the files anew.
                Log.write(error, consequence: "syncd exits, so that it can be started again")
                _ = Cancellation().sleep(for: Self.farewellTime)
                stop(with: .failed)
            }
            if wantsReload == true { _ = try? daemon.reload() }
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
            default: stop(with: .done)
            }
        }
    }

    private func stop(with status: ExitStatus) -> Never {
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
        status.exit()
    }
}
