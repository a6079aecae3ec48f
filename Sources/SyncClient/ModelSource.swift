import FoundationEssentials
import SyncdHTTPClient

/// Where rows come from: a daemon's ``Cache``, or a `ModelContainer` in this process. Code that takes `some ModelSource`
/// runs on either.
///
/// No call blocks a thread of the task pool, and each ends at once when its task is cancelled.
public protocol ModelSource: Sendable {
    /// The same source as a ``Cache``, for code that was written to take one.
    var cache: Cache { get }
}

private struct Feeds<Item: Decodable>: Decodable { let feeds: [Item] }
private struct Deletion: Decodable { let entities: [String: RefreshReport.Counts] }

extension ModelSource {
    /// The rows that a descriptor describes.
    /// - Parameter maximumAge: The feeds behind the answer that were last confirmed longer ago than this, in whole
    ///   seconds, are refreshed first. If that fails, the call throws ``CacheError/tooOld(age:)``. A feed that has
    ///   never succeeded has no age and gives no rows, which ``status()`` tells from an empty one.
    public func fetch<Model>(
        _ descriptor: FetchDescriptor<Model>, maximumAge: Duration? = nil
    ) async throws(CacheError) -> [Model] {
        try await cache.rows(for: cache.query(for: descriptor), at: descriptor.at, maximumAge: maximumAge)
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
        let response = try await cache.read(query.target(), headers: ["Prefer": "count=exact"], maximumAge: maximumAge)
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
        try query.select(prefetching: [Prefetch(relationship, prefetching).tree], withRequired: cache.loadsOnTouch)
        guard let current = try await cache.rows(for: query).first else {
            throw .rowNotFound(entity: Model.entity)
        }
        return current[keyPath: relationship]
    }

    /// The current rows, and then each different result.
    public func observe<Model>(_ descriptor: FetchDescriptor<Model>) -> LiveResults<Model> {
        LiveResults(cache: cache, descriptor: descriptor)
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
        try await cache.read("_status").decode(Feeds<FeedStatus>.self).feeds
    }

    /// Deletes rows under the delete rules, all or none, and gives how many went by entity, cascades included.
    /// `Predicate.true` takes every row. The next refresh brings back what the server still has.
    ///
    /// Through a daemon, only root and its own user may do this.
    @discardableResult
    public func delete<Model: CachedModel>(
        _ model: Model.Type, where predicate: Predicate<Model>
    ) async throws(CacheError) -> [String: Int] {
        let query = try ReadQuery(predicate)
        let path = try "_delete/" + query.target() + (query.hasFilter ? "" : "_all=true")
        let response = try await cache.send(waiting: HTTPRequest(method: "POST", path: path))
        return try response.decode(Deletion.self).entities.mapValues(\.deleted)
    }

    private func refresh(query: String) async throws(CacheError) -> [RefreshReport] {
        try await cache.send(waiting: HTTPRequest(method: "POST", path: "_refresh" + query)).decode(Feeds.self).feeds
    }
}
