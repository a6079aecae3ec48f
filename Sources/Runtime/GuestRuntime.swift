import SyncEngine
import SyncdConfiguration
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdQueryServer
import SyncdSQLite

/// The runtime inside someone else's program. It answers the requests of `SyncClient` as a daemon would.
package final class GuestRuntime: Sendable {
    package enum Access: Sendable { case write, temporary, read }

    private let configuration: Configuration
    /// Nil where it only reads.
    private let runtime: Runtime?
    private let reads: ReadService
    private let lock: StoreLock?
    private let temporaryDirectory: String?

    package init(_ given: Configuration, access: Access, environment: [String: String]) throws {
        Heap.keepDefaults()
        var configuration = given
        let parent = environment["TMPDIR"].flatMap { $0.isEmpty ? nil : $0 } ?? "/tmp"
        let directory = access == .temporary ? try FileSystem.makeUniqueDirectory(prefix: parent + "/syncd-") : nil
        if let directory { configuration.storePath = directory + "/cache.db" }
        let lock = access == .write ? try StoreLock(store: configuration.storePath) : nil
        try lock?.takeForThisProgram()
        let runtime: Runtime?
        do {
            runtime =
                access == .read
                ? nil
                : try Self.start(
                    configuration, original: directory.map { _ in given.storePath }, environment: environment)
        } catch {
            if let directory { FileSystem.removeDirectory(directory) }
            throw error
        }
        if access == .read { _ = try StoreView.open(path: configuration.storePath) }
        reads = runtime?.reads ?? ReadService(storePath: configuration.storePath, options: .command)
        (self.configuration, self.runtime, self.lock, temporaryDirectory) = (configuration, runtime, lock, directory)
    }

    /// A refresh token that a server replaces is kept beside the `original` store, so that it outlasts a temporary one.
    private static func start(_ configuration: Configuration, original: String?, environment: [String: String]) throws
        -> Runtime
    {
        let locked = try LockedStore(configuration, lock: nil, original: original, environment: environment)
        locked.mirror.store.stopWritingBehind()
        try locked.adopt()
        var options = ReadService.Options.command
        options.pollInterval = nil
        let runtime = try Runtime(locked, mode: .oneShot, options: options)
        do {
            try runtime.schedule()
        } catch {
            runtime.stop(waiting: .zero)
            throw error
        }
        return runtime
    }

    package func respond(to request: Request) -> Response {
        guard request.method == "POST" || request.target.starts(with: "/_status".utf8) else {
            return reads.respond(to: request)
        }
        do {
            if request.method != "POST" { return Response(body: statusJSON(of: try statuses(), version: nil).bytes) }
            guard let runtime else {
                throw RequestError(.init(status: 403, code: "read_only"), "this container only reads its store")
            }
            if request.path.hasPrefix(BatchDelete.route) {
                return Response(body: try runtime.delete(request).json.bytes)
            }
            return Response(body: try runtime.scheduler.refresh(request.parameters().texts("feed")).json.bytes)
        } catch let failure as Failure {
            return RequestError(failure).response
        } catch {
            return RequestError(error).response
        }
    }

    package func version() throws -> String { try reads.pool.read(\.version) }

    private func statuses() throws -> [FeedStatus] {
        try runtime?.statuses() ?? reads.pool.read { try FeedStatus.stored(configuration.feeds, in: $0.view) }
    }

    /// Otherwise feeds are refreshed only on request.
    package func keepToSchedule(_ isOn: Bool) {
        guard let runtime else { return }
        runtime.scheduler.setPeriodic(isOn)
        // With records that cannot be read every feed is due, and its refresh then reports what is wrong.
        runtime.scheduler.configure(
            configuration.feeds, model: configuration.model, records: (try? runtime.store.feedRecords()) ?? [])
    }

    /// Ends the refreshes, queries and waits that are under way.
    package func interrupt() {
        reads.stop()
        runtime?.stop(waiting: .seconds(Int32.max))
    }

    /// After `interrupt`, once no request is under way.
    package func close() {
        reads.pool.closeIdle()
        runtime?.store.close()
        lock?.release()
        if let temporaryDirectory { FileSystem.removeDirectory(temporaryDirectory) }
    }
}
