import Glibc
import SyncEngine
import SyncdConfiguration
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdQueryServer
import SyncdRuntime

/// The routes that are about the daemon and not about rows.
/// `/_migrate`, `/_model`, `/_setup`, `/_progress` and the parameter `_diff` are private to syncd's own commands.
struct ControlRoutes: Sendable {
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
        let parameters = try request.parameters(among: ["feed", "force", "dry_run", "_diff"])
        let command = try RefreshCommand(
            feeds: parameters.texts("feed"), isForced: parameters.isOn("force"), isDryRun: parameters.isOn("dry_run"),
            wantsDiff: parameters.isOn("_diff"))
        if command.isForced { try requireOwner(request, to: "force a refresh") }
        guard command.isDryRun else {
            return Response(body: try daemon.scheduler.refresh(command.feeds, force: command.isForced).json.bytes)
        }
        // It shares nothing with other callers, and copies the whole store.
        try requireOwner(request, to: "make a dry run")
        let report = try Scratch.withCopy(of: daemon.configuration) { try command.run(on: $0, showsProgress: false) }
        return Response(body: report.packed)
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
