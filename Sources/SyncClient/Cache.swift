import FoundationEssentials
import SyncdHTTPClient

/// A running daemon, reached through its socket. Its calls are those of ``ModelSource``.
///
/// Making one connects to nothing. Share it between tasks, since it keeps connections open for a few seconds.
public struct Cache: ModelSource {
    private enum Destination {
        case socket(String)
        case local(RelationshipLoader)
    }

    private let destination: Destination
    private let reads: Transport
    /// For requests that wait for a change or a refresh, and so must not hold up reads.
    private let waits: Transport

    /// - Parameter socket: The path that `socket` names in the daemon's configuration.
    public init(socket: String) { self.init(.socket(socket), idleTime: .seconds(5)) }

    /// Its threads have no connection to keep, so none outlasts its work.
    package init(_ endpoint: any LocalEndpoint) { self.init(.local(RelationshipLoader(endpoint)), idleTime: .zero) }

    private init(_ destination: Destination, idleTime: Duration) {
        self.destination = destination
        reads = Transport(threadLimit: Transport.concurrentReadLimit, idleTime: idleTime)
        waits = Transport(threadLimit: .max, idleTime: idleTime)
    }

    public var cache: Cache { self }

    private var loader: RelationshipLoader? { if case .local(let loader) = destination { loader } else { nil } }

    var loadsOnTouch: Bool { loader != nil }

    func query<Model>(for descriptor: FetchDescriptor<Model>) throws(CacheError) -> ReadQuery<Model> {
        try ReadQuery(descriptor, withRequired: loadsOnTouch && descriptor.at == nil)
    }

    func rows<Model>(for query: ReadQuery<Model>, at date: Date? = nil, maximumAge: Duration? = nil)
        async throws(CacheError) -> [Model]
    {
        try await rows(of: Model.self, in: read(query.target(), maximumAge: maximumAge), at: date)
    }

    /// `date` is the past time that the rows are of.
    func rows<Model: CachedModel>(of model: Model.Type, in response: HTTPResponse, at date: Date?)
        async throws(CacheError) -> [Model]
    {
        guard let loader else { return try response.rows(of: Model.self) }
        // A touch cannot throw, so what could be wrong with the types has to show now.
        if !loader.hasChecked(Model.self) {
            for related in Model.reachableModels { try await check(related) }
            loader.noteChecked(Model.self)
        }
        return try loader.rows(of: Model.self, in: response, at: date)
    }

    private func check<Model: CachedModel>(_ model: Model.Type) async throws(CacheError) {
        var query = try ReadQuery<Model>(nil)
        try query.select(prefetching: [], withRequired: false)
        query.nameRelationships()
        query.page(limit: 1, offset: nil)
        _ = try await read(query.target()).rows(of: Model.self)
    }

    func send(waiting request: HTTPRequest) async throws(CacheError) -> HTTPResponse {
        try await send(request, through: waits)
    }

    private func send(_ request: HTTPRequest, through transport: Transport) async throws(CacheError) -> HTTPResponse {
        switch destination {
        case .socket(let path): return try await transport.run(Transport.work(sending: request, to: path))
        case .local(let loader):
            return try await transport.run { (_, cancellation) throws(CacheError) in
                try loader.endpoint.respond(to: request, cancellation: cancellation)
            }
        }
    }

    func read(
        _ path: String, headers: HTTPHeaders = [:], maximumAge: Duration? = nil
    ) async throws(CacheError) -> HTTPResponse {
        var request = HTTPRequest(path: path, headers: headers)
        let seconds = maximumAge.map { min(max($0, .zero), .seconds(Int32.max)).components.seconds }
        request.headers["Cache-Control"] = seconds.map { "max-age=\($0)" }
        let start = ContinuousClock.now
        let response = try await send(request, through: seconds == nil ? reads : waits)
        try response.check()
        guard let seconds else { return response }
        // One feed ages while another is refreshed, and the daemon refreshes each at most once a second.
        let allowed = start.duration(to: .now) + .seconds(max(seconds, 1))
        let age = Duration.seconds(response.headers["Age"].flatMap { Int($0) } ?? 0)
        guard age <= allowed else { throw .tooOld(age: age) }
        return response
    }
}
