import SyncEngine
import SyncdJSONStream
import SyncdModel
import SyncdQueryServer
import SyncdRuntime

/// The routes that tell how the feeds stand. They need no daemon, so `syncd ui` has them too.
struct StatusRoutes {
    let storePath: String
    let statuses: () throws -> [FeedStatus]
    /// Since the daemon started.
    var totals: () -> [String: RefreshHistory.Totals] = { [:] }

    /// Nil for a route that is not one of these.
    func respond(to request: Request) -> Response? { route(request.path)?.respond(to: request) }

    func route(_ path: String) -> Route? {
        switch path {
        case "/_status": Route("GET", status)
        case "/_health": Route("GET", health)
        case "/_metrics": Route("GET", metrics)
        case "/_runs": Route("GET", runs)
        case "/_why": Route("GET", why)
        default: nil
        }
    }

    private func status(_ request: Request) throws -> Response {
        _ = try request.parameters(among: [])
        let feeds = try statuses()
        // A store that cannot be read is the very time to say how the feeds stand.
        let version = try? StoreReader.open(storePath)?.read { try $0.header().version }
        var response = Response(body: statusJSON(of: feeds, version: version).bytes)
        if let version { response.headers.append(Header("Syncd-Version", version.description)) }
        return response
    }

    private func health(_ request: Request) throws -> Response {
        _ = try request.parameters(among: [])
        let ailing = try statuses().filter { $0.state != .fresh }
        let body = JSONLiteral.members(["healthy": .boolean(ailing.isEmpty), "feeds": .array(ailing.map(\.json))])
        return Response(status: ailing.isEmpty ? 200 : 503, body: body.bytes)
    }

    private func metrics(_ request: Request) throws -> Response {
        _ = try request.parameters(among: [])
        let metrics = Metrics(feeds: try statuses(), totals: totals())
        return Response(contentType: Metrics.contentType, body: Array(metrics.text.utf8))
    }

    private func runs(_ request: Request) throws -> Response {
        let feeds = try request.parameters(among: ["feed"]).texts("feed")
        return Response(body: try runsJSON(of: feeds, among: statuses().map(\.name), in: StoreReader.open(storePath)))
    }

    private func why(_ request: Request) throws -> Response {
        let parameters = try request.parameters(among: ["entity", "key"])
        guard let store = try StoreReader.open(storePath) else { throw Failure(.store, "the store is gone") }
        return try Response(
            encoding: store.explain(entity: parameters.texts("entity").last ?? "", key: parameters.texts("key")))
    }
}
