import Glibc
import SyncEngine
import SyncdConfiguration
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdQueryServer

/// The routes that are about the daemon and not about rows.
/// `/_why`, `/_migrate`, `/_model`, `/_setup` and `/_progress` are private to syncd's own commands.
struct ControlRoutes: Sendable {
    private typealias Handler = (Request) throws -> Response

    let daemon: Daemon

    /// Nil for a route that is not one of these.
    func respond(to request: Request) -> Response? {
        // Every read comes through here first, and no entity's name starts so.
        guard request.target.count > 1, [UInt8(ascii: "_"), UInt8(ascii: "%")].contains(request.target[1]),
            let (method, handler) = route(request.path)
        else { return nil }
        guard request.method == method || (request.method, method) == ("HEAD", "GET") else {
            var response = RequestError(.method, "\(request.path) takes \(method)").response
            response.headers.append(Header("Allow", method == "GET" ? "GET, HEAD" : method))
            return response
        }
        do {
            var response = try handler(request)
            response.headers.append(Header("Cache-Control", "no-store"))
            return response
        } catch let error as RequestError {
            return error.response
        } catch let failure as Failure {
            return RequestError(failure).response
        } catch {
            let error = CommandError(error)
            let kind: RequestError.Kind =
                error.status == .wrongUse
                ? .init(status: 422, code: "configuration") : .init(status: 500, code: "system")
            return RequestError(kind, error.summary).response
        }
    }

    private func route(_ path: String) -> (method: String, handler: Handler)? {
        switch path {
        case "/_status": return ("GET", status)
        case "/_health": return ("GET", health)
        case "/_metrics": return ("GET", metrics)
        case "/_refresh": return ("POST", refresh)
        case "/_migrate": return ("POST", migrate)
        case "/_why": return ("GET", why)
        case "/_progress": return ("GET", progress)
        case "/_model": return ("GET", { _ in try Response(encoding: daemon.configuration.model) })
        case "/_setup": return ("GET", { _ in try Response(encoding: daemon.configuration.digest) })
        case _ where path.hasPrefix(BatchDelete.route): return ("POST", delete)
        default: return nil
        }
    }

    private func status(_ request: Request) throws -> Response {
        _ = try request.parameters(among: [])
        let feeds = daemon.statuses()
        // A store that cannot be read is the very time to say how the feeds stand.
        let version = try? StoreReader.open(daemon.store.path)?.read { try $0.header().version }
        var response = Response(body: statusJSON(of: feeds, version: version).bytes)
        if let version { response.headers.append(Header("Syncd-Version", version.description)) }
        return response
    }

    private func health(_ request: Request) throws -> Response {
        _ = try request.parameters(among: [])
        let ailing = daemon.statuses().filter { $0.state != .fresh }
        let body = JSONLiteral.members(["healthy": .boolean(ailing.isEmpty), "feeds": .array(ailing.map(\.json))])
        return Response(status: ailing.isEmpty ? 200 : 503, body: body.bytes)
    }

    private func metrics(_ request: Request) throws -> Response {
        _ = try request.parameters(among: [])
        let metrics = Metrics(feeds: daemon.statuses(), totals: daemon.history.totals)
        return Response(contentType: Metrics.contentType, body: Array(metrics.text.utf8))
    }

    private func refresh(_ request: Request) throws -> Response {
        let parameters = try request.parameters(among: ["feed", "force", "dry_run"])
        let command = try RefreshCommand(
            feeds: parameters.texts("feed"), isForced: parameters.isOn("force"), isDryRun: parameters.isOn("dry_run"))
        if command.isForced { try requireOwner(request, to: "force a refresh") }
        guard command.isDryRun else {
            return Response(body: try daemon.scheduler.refresh(command.feeds, force: command.isForced).json.bytes)
        }
        // It shares nothing with other callers, and copies the whole store.
        try requireOwner(request, to: "make a dry run")
        let report = try Scratch.withCopy(of: daemon.configuration) { try command.run(on: $0, showsProgress: false) }
        return Response(body: report.json.bytes)
    }

    private func delete(_ request: Request) throws -> Response {
        try requireOwner(request, to: "delete")
        let outcome = try BatchDelete(request, model: daemon.configuration.model).run(on: daemon.store)
        daemon.reads.storeDidCommit()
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

    private func why(_ request: Request) throws -> Response {
        let parameters = try request.parameters(among: ["entity", "key"])
        guard let store = try StoreReader.open(daemon.store.path) else { throw Failure(.store, "the store is gone") }
        return try Response(
            encoding: store.explain(entity: parameters.texts("entity").last ?? "", key: parameters.texts("key")))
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

extension Response {
    fileprivate init(encoding value: some Encodable) throws { self.init(body: try JSONLiteral(encoding: value).bytes) }
}

extension Request {
    fileprivate func parameters(among known: [String]) throws(RequestError) -> [SyncdQueryServer.Parameter] {
        let parameters = try parameters()
        guard let unknown = parameters.first(where: { !known.contains($0.name) })?.name else { return parameters }
        throw RequestError(
            .syntax, "\(path) has no parameter \(unknown)",
            hint: nearestName(to: unknown, among: known).map { "Did you mean \($0)?" })
    }
}

extension [SyncdQueryServer.Parameter] {
    func texts(_ name: String) -> [String] { filter { $0.name == name }.map(\.text) }

    func isOn(_ name: String) throws(RequestError) -> Bool {
        switch texts(name).last?.lowercased() {
        case "", "true", "1": true
        case nil, "false", "0": false
        default: throw RequestError(.syntax, "\(name) is true or false")
        }
    }
}
