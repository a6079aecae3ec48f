import SyncdJSONStream
import SyncdModel
import SyncdSQLite

/// What is still wrong with a feed, whichever refresh found it.
package struct FeedFaults: Sendable, Equatable {
    package var rejected = 0
    /// The first `Problem.reportLimit`.
    package var rejections: [Problem] = []
    package var warnings: [String] = []
    /// Whether the feed has changed since its last success, so that the warnings of its last report may be moot.
    package var isChanged = false

    package init() {}
}

extension StoreView {
    /// The warnings are those of the feed as `policy` has it, which may have changed since the store last saw it.
    package func faults(of policy: FeedPolicy) throws -> FeedFaults {
        var faults = FeedFaults()
        guard try connection.isUpgraded(), let feed = try id(ofFeed: policy.name) else { return faults }
        faults.isChanged = try connection.cached("SELECT 1 FROM _feeds WHERE id = ? AND (outdated OR fingerprint != ?)")
            .with(feed, Int(truncatingIfNeeded: policy.fingerprint)).hasRow()
        faults.warnings = try warnings(of: policy)
        faults.rejected =
            try connection.cached("SELECT total(count) FROM _rejections WHERE feed = ?").with(feed).first { $0.int(0) }
            ?? 0
        guard faults.rejected > 0 else { return faults }
        let first = "SELECT problem FROM _rejections WHERE +feed = ? ORDER BY id LIMIT \(Problem.reportLimit)"
        faults.rejections = try connection.cached(first).with(feed)
            .map { JSONLiteral.decode(Problem.self, from: $0.bytes(0).array) }.compactMap(\.self)
        return faults
    }

    func warnings(of policy: FeedPolicy) throws -> [String] {
        guard let feed = try id(ofFeed: policy.name) else { return [] }
        return try connection.cached(
            "SELECT message FROM _warnings WHERE feed = ? AND fingerprint = ? ORDER BY subject"
        )
        .with(feed, Int(truncatingIfNeeded: policy.fingerprint)).map { $0.bytes(0).string }
    }

    /// For `syncd why`: a sentence for each feed whose latest record of the row was rejected.
    func rejections(of entity: String, key: [Value]) throws -> [String] {
        guard try connection.isUpgraded() else { return [] }
        let select = try connection.cached(
            """
            SELECT name, problem FROM _feeds CROSS JOIN _rejections ON feed = _feeds.id
            WHERE position IS NOT NULL AND entity = ? AND key = ? ORDER BY position
            """)
        select.bind(1, entity)
        select.bind(2, bytes: key.encoded)
        return try select.map { row in
            let problem = JSONLiteral.decode(Problem.self, from: row.bytes(1).array)
            let place = problem?.path.map { ", at \($0)" } ?? ""
            return
                "The latest record of it from the feed \(row.bytes(0).string) was rejected\(place): \(problem?.message ?? "")"
        }
    }

    private func id(ofFeed name: String) throws -> Int? {
        let select = try connection.cached("SELECT id FROM _feeds WHERE position IS NOT NULL AND name = ?")
        select.bind(1, name)
        return try select.first { $0.int(0) }
    }
}

extension Store {
    /// By feed. Waits for no merge.
    package func faults() throws(Failure) -> [String: FeedFaults] {
        try read { connection, setup, _ in
            Dictionary(try setup.feeds.map { ($0.name, try StoreView(connection).faults(of: $0)) }) { first, _ in first
            }
        }
    }

    /// Those that outlast their refresh. Waits for no merge.
    package func warnings(of policy: FeedPolicy) throws(Failure) -> [String] {
        try read { connection, _, _ in try StoreView(connection).warnings(of: policy) }
    }

    /// Keeps the rejected records of a refresh that has failed because of them.
    package func noteRejections(in spool: Spool, basis: FetchBasis) throws {
        try write { writer in
            let feed = try FeedTable(writer.connection).named(basis.feed)
            guard feed.generation == basis.generation else { return }
            spool.renumberEntities(from: basis.entities, to: writer.setup.model)
            try writer.connection.writeRestarting(isDurable: false) { _ in
                try RejectionTable(writer.connection, model: writer.setup.model, feed: feed.id).add(from: spool)
            }
        }
    }
}
