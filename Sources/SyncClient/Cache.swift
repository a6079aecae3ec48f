import FoundationEssentials
import SyncdHTTPClient

/// A running daemon, reached through its socket.
///
/// Making one connects to nothing. Share it between tasks, since it keeps connections open for a few seconds. No call
/// blocks a thread of the task pool, and each ends at once when its task is cancelled.
public struct Cache: Sendable {
    let reads: Transport
    /// For requests that wait for a change or a refresh, and so must not hold up reads.
    let waits: Transport

    /// - Parameter socket: The path that `socket` names in the daemon's configuration.
    public init(socket: String) {
        reads = Transport(socket: socket, threadLimit: Transport.concurrentReadLimit)
        waits = Transport(socket: socket, threadLimit: .max)
    }

    /// The rows that a descriptor describes.
    /// - Parameter maximumAge: The feeds behind the answer that were last confirmed longer ago than this, in whole
    ///   seconds, are refreshed first. If that fails, the call throws ``CacheError/tooOld(age:)``. A feed that has
    ///   never succeeded has no age and gives no rows, which ``status()`` tells from an empty one.
    public func fetch<Model>(
        _ descriptor: FetchDescriptor<Model>, maximumAge: Duration? = nil
    ) async throws(CacheError) -> [Model] {
        try await read(ReadQuery(descriptor).target(), maximumAge: maximumAge).rows(of: Model.self)
    }

    /// How many rows ``fetch(_:maximumAge:)`` would give, so within the descriptor's limit and offset.
    public func fetchCount<Model>(
        _ descriptor: FetchDescriptor<Model>, maximumAge: Duration? = nil
    ) async throws(CacheError) -> Int {
        let (limit, offset) = try descriptor.page()
        var query = try ReadQuery(descriptor.predicate)
        query.selectKey()
        query.page(limit: 0, offset: nil)
        try query.read(at: descriptor.at)
        let response = try await read(query.target(), headers: ["Prefer": "count=exact"], maximumAge: maximumAge)
        guard let total = response.headers["Content-Range"]?.split(separator: "/").last.flatMap({ Int($0) }) else {
            throw .connectionFailed(reason: "the answer has no count")
        }
        return min(max(0, total - (offset ?? 0)), limit ?? .max)
    }

    /// A relationship of a row as it is now, whether or not it was prefetched.
    public func load<Model: CachedModel, Value: RelatedValue>(
        _ relationship: any KeyPath<Model, Value> & Sendable, of row: Model,
        prefetching: [Prefetch<Value.RelatedModel>] = []
    ) async throws(CacheError) -> Value {
        var query = try ReadQuery<Model>(nil)
        let place = Place(variable: 0, model: Model.self, name: Model.entity)
        query.filter(by: .and(row.key.map { place.comparing($0.column, .equal, with: $0.value) ?? .never }))
        try query.select(prefetching: [Prefetch(relationship, prefetching).tree])
        guard let current = try await read(query.target()).rows(of: Model.self).first else {
            throw .rowNotFound(entity: Model.entity)
        }
        return current[keyPath: relationship]
    }

    /// The current rows, and then each different result.
    public func observe<Model>(_ descriptor: FetchDescriptor<Model>) -> LiveResults<Model> {
        LiveResults(cache: self, descriptor: descriptor)
    }

    /// Refreshes every feed now. A feed that fails is not an error of this call: its report says so.
    @discardableResult
    public func refresh() async throws(CacheError) -> [RefreshReport] { try await refresh(query: "") }

    /// Refreshes one feed now. If it fails, its report says so.
    @discardableResult
    public func refresh(feed: String) async throws(CacheError) -> RefreshReport {
        let reports = try await refresh(query: "?feed=" + HTTPURL.encode(feed.utf8))
        guard let report = reports.first(where: { $0.name == feed }) else {
            throw .connectionFailed(reason: "the answer has no report for \(feed)")
        }
        return report
    }

    /// How fresh each feed is.
    public func status() async throws(CacheError) -> [FeedStatus] {
        try await read("_status").decode(Feeds<FeedStatus>.self).feeds
    }

    /// Deletes rows under the delete rules, all or none, and gives how many went by entity, cascades included.
    /// `Predicate.true` takes every row. The next refresh brings back what the server still has.
    ///
    /// Only root and the daemon's own user may do this.
    @discardableResult
    public func delete<Model: CachedModel>(
        _ model: Model.Type, where predicate: Predicate<Model>
    ) async throws(CacheError) -> [String: Int] {
        let query = try ReadQuery(predicate)
        let path = try "_delete/" + query.target() + (query.hasFilter ? "" : "_all=true")
        let response = try await waits.send(HTTPRequest(method: "POST", path: path))
        return try response.decode(Deletion.self).entities.mapValues(\.deleted)
    }

    private struct Feeds<Item: Decodable>: Decodable { let feeds: [Item] }
    private struct Deletion: Decodable { let entities: [String: RefreshReport.Counts] }

    private func refresh(query: String) async throws(CacheError) -> [RefreshReport] {
        try await waits.send(HTTPRequest(method: "POST", path: "_refresh" + query)).decode(Feeds.self).feeds
    }

    func read(
        _ path: String, headers: HTTPHeaders = [:], maximumAge: Duration? = nil
    ) async throws(CacheError) -> HTTPResponse {
        var request = HTTPRequest(path: path, headers: headers)
        let seconds = maximumAge.map { min(max($0, .zero), .seconds(Int32.max)).components.seconds }
        request.headers["Cache-Control"] = seconds.map { "max-age=\($0)" }
        let start = ContinuousClock.now
        let response = try await (seconds == nil ? reads : waits).send(request)
        try response.check()
        guard let seconds else { return response }
        // One feed ages while another is refreshed, and the daemon refreshes each at most once a second.
        let allowed = start.duration(to: .now) + .seconds(max(seconds, 1))
        let age = Duration.seconds(response.headers["Age"].flatMap { Int($0) } ?? 0)
        guard age <= allowed else { throw .tooOld(age: age) }
        return response
    }
}
