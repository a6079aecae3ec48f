import SyncEngine
import SyncdConfiguration
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdQueryServer
import SyncdRuntime

/// The runtime behind its listeners, with a log.
final class Daemon: Sendable {
    let runtime: Runtime
    let history: RefreshHistory
    private let listener: Listener
    private let tcp: TCPListener?
    private let server = Monitor<Server?>(nil)
    /// Held through a reload, so that they take turns.
    private let reloading = Monitor(())

    var store: Store { runtime.store }
    var scheduler: Scheduler { runtime.scheduler }
    var configuration: Configuration { runtime.configuration }
    var activities: Activities { runtime.activities }

    /// `onStoreFault` is called after a refresh that failed because of the store.
    init(store locked: LockedStore, listener: Listener, onStoreFault: @escaping @Sendable () -> Void) throws {
        let configuration = locked.configuration
        tcp = try configuration.listen.map(TCPListener.init)
        Self.log(try locked.adopt())
        let history = RefreshHistory()
        runtime = try Runtime(locked, mode: .periodic, options: .daemon) { report, earlierFailures in
            history.note(report, earlierFailures: earlierFailures)
            if report.error?.code == .store { onStoreFault() }
        }
        (self.listener, self.history) = (listener, history)
        let feeds = Wording.count(configuration.feeds.count, "feed")
        Log.write(.info, "syncd \(programVersion) serves \(configuration.storePath) at \(listener.path), with \(feeds)")
        try runtime.schedule()
        let routes = ControlRoutes(daemon: self)
        let started = try Server(listening: listener.socket.descriptor, reads: runtime.reads) { routes.respond(to: $0) }
        server.withLock { $0 = started }
        try tcp?.serve(runtime.reads) { routes.respond(to: $0) }
    }

    /// Reads the configuration again. If anything is wrong with it, the earlier one stays whole.
    /// The log and systemd hear how it went, whoever asked.
    /// `digest` is of the file that the caller has in mind.
    @discardableResult
    func reload(allowLoss: Bool = false, isDryRun: Bool = false, expecting digest: String? = nil) throws -> Migration {
        try reloading.withLock { _ in
            if isDryRun { return try store.adopt(reread(expecting: digest).setup, dryRun: true) }
            ServiceManager.notifyReloading()
            do {
                let migration = try adopt(reread(expecting: digest), allowLoss: allowLoss)
                notifyServing()
                return migration
            } catch {
                Log.write(error, consequence: "the reload failed, so the earlier configuration stays")
                ServiceManager.notify("READY=1", "STATUS=The last reload failed: \(CommandError(error).summary)")
                throw error
            }
        }
    }

    func notifyServing() { ServiceManager.notify("READY=1", "STATUS=Serving at \(listener.path)") }

    private func reread(expecting digest: String?) throws -> Configuration {
        let old = configuration
        let new = try Configuration.load(path: old.path)
        guard digest ?? new.digest == new.digest else {
            throw CommandError.usage("the daemon reads \(old.path), which has another model or other feeds")
        }
        guard new.storePath == old.storePath else {
            throw CommandError.usage("\(new.path) names another store", hint: "Restart syncd to use it.")
        }
        return new
    }

    private func adopt(_ new: Configuration, allowLoss: Bool) throws -> Migration {
        let old = configuration
        let rules = try new.listen.map { try Gate.Rules($0) }
        let migration = try runtime.adopt(new, allowLoss: allowLoss)
        Self.log(migration)
        if new.socketPath != old.socketPath { Log.write(.warning, "the socket moves only with a restart") }
        if new.socketMode != old.socketMode { listener.setMode(new.socketMode) }
        TCPListener.reload(tcp, to: new.listen?.address, rules: rules)
        Log.write(.info, "reloaded \(new.path), with \(Wording.count(new.feeds.count, "feed"))")
        try runtime.schedule()
        ThisProcess.releaseFreeMemory()
        return migration
    }

    func statuses() -> [FeedStatus] { runtime.statuses() }

    func stop() {
        runtime.stop(waiting: .seconds(1))
        tcp?.stop()
        server.withLock { $0.take() }?.stop()
        store.close()
    }

    private static func log(_ migration: Migration) {
        if !migration.steps.isEmpty { Log.write(.info, "migrated: \(migration.steps.joined(separator: "; "))") }
        if !migration.losses.isEmpty { Log.write(.warning, "dropped: \(migration.losses.joined(separator: "; "))") }
    }
}
