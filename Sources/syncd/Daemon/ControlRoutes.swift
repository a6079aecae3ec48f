import Glibc
import SyncEngine
import SyncdConfiguration
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdQueryServer
import SyncdRuntime

/// The routes that are about the daemon and not about rows.
/// `/_migrate`, `/_model`, `/_setup`, `/_progress`, `/_fetch` and the parameters `_diff` and `_verbose` are private to
/// syncd's own commands.
struct ControlRoutes: Sendable {
    private static let rawLimit = 256 << 20

    let daemon: Daemon

    /// Nil for a route that is not one of these.
    func respond(to request: Request) -> Response? {
        // Every read comes through here first, and no entity's name starts so.
        guard request.target.count > 1, [UInt8(ascii: "_"), UInt8(ascii: "%")].contains(request.target[1]),
            let route = route(request.path)
        else { return nil }
        return route.respond(to: request)
    }

    private func route(_ path: String) -> Route? {
        switch path {
        case "/_refresh": return Route("POST", refresh)
        case "/_fetch": return Route("POST", fetch)
        case "/_migrate": return Route("POST", migrate)
        case "/_progress": return Route("GET", progress)
        case "/_model": return Route("GET", { _ in try Response(encoding: daemon.configuration.model) })
        case "/_setup": return Route("GET", { _ in try Response(encoding: daemon.configuration.digest) })
        case _ where path.hasPrefix(BatchDelete.route): return Route("POST", delete)
        default:
            return StatusRoutes(
                storePath: daemon.store.path, statuses: daemon.statuses, totals: { daemon.history.totals }
            ).route(path)
        }
    }

    private func refresh(_ request: Request) throws -> Response {
        let parameters = try request.parameters(among: ["feed", "force", "dry_run", "_diff", "_verbose"])
        let command = try RefreshCommand(
            feeds: parameters.texts("feed"), isForced: parameters.isOn("force"), isDryRun: parameters.isOn("dry_run"),
            wantsDiff: parameters.isOn("_diff"))
        if command.isForced { try requireOwner(request, to: "force a refresh") }
        // It shares nothing with other callers, and copies the whole store.
        if command.isDryRun { try requireOwner(request, to: "make a dry run") }
        guard try parameters.isOn("_verbose") else { return Response(body: try run(command).packed) }
        _ = try Scheduler.select(command.feeds, among: daemon.configuration.feeds.map(\.name))
        let stream = try TraceStream { trace in
            var command = command
            command.trace = trace
            return try run(command).packed
        }
        return Response(headers: [Header("Content-Type", "text/plain; charset=utf-8")], body: .stream(stream))
    }

    private func run(_ command: RefreshCommand) throws -> RefreshReport {
        guard command.isDryRun else {
            return try daemon.activities.telling(command.listener) {
                try daemon.scheduler.refresh(command.feeds, force: command.isForced)
            }
        }
        return try Scratch.withCopy(of: daemon.configuration) { try command.run(on: $0, showsProgress: false) }
    }

    private func fetch(_ request: Request) throws -> Response {
        try requireOwner(request, to: "fetch with its credentials")
        let parameters = try request.parameters(among: ["feed", "limit", "raw"])
        let command = try FetchCommand(
            parameters.texts("feed").last ?? "", limit: parameters.texts("limit").last, in: daemon.configuration)
        guard try parameters.isOn("raw") else { return Response(body: try command.rows().json.bytes) }
        var body: [UInt8] = []
        try command.readBody { piece in
            body += piece.unsafeBytes
            guard body.count > Self.rawLimit else { return }
            throw Failure(.maxBytes, "the body is larger than the \(Self.rawLimit >> 20) MiB that the daemon passes on")
        }
        return Response(contentType: "application/octet-stream", body: body)
    }

    private func delete(_ request: Request) throws -> Response {
        try requireOwner(request, to: "delete")
        let outcome = try daemon.runtime.delete(request)
        if !outcome.entities.isEmpty {
            let user = request.peer?.userID.map { " by user \($0)" } ?? ""
            Log.write(.info, "batch delete\(user): \(outcome.lines.joined(separator: "; "))")
        }
        return Response(body: outcome.json.bytes)
    }

    private func migrate(_ request: Request) throws -> Response {
        try requireOwner(request, to: "migrate")
        let parameters = try request.parameters(among: ["allow_loss", "dry_run", "setup"])
        let migration = try daemon.reload(
            allowLoss: parameters.isOn("allow_loss"), isDryRun: parameters.isOn("dry_run"),
            expecting: parameters.texts("setup").last)
        return try Response(encoding: MigrationOutcome(migration))
    }

    private func progress(_ request: Request) throws -> Response {
        let feeds = try request.parameters(among: ["feed"]).texts("feed")
        let running = daemon.scheduler.progress.filter { feeds.isEmpty || feeds.contains($0.feed) }
        return try Response(encoding: ProgressLine.Sample(running))
    }

    private func requireOwner(_ request: Request, to action: String) throws(RequestError) {
        guard let user = request.peer?.userID, user == 0 || user == geteuid() else {
            throw RequestError(.init(status: 403, code: "42501"), "only root and the daemon's own user may \(action)")
        }
    }
}
