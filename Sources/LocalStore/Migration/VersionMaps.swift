import SyncdSQLite

/// How each feed has mapped the `version` of each entity. Versions that were read another way, such as milliseconds and
/// a counter, cannot be compared: every new record would look older, and the rows would never change again.
struct VersionMaps {
    /// By feed and stored entity: a digest, or 0 if the feed gives no version. Format 1 did not note them.
    private var digests: [[Int]: Int] = [:]

    init(_ connection: Connection) throws {
        let rows = try connection.cached("SELECT feed, entity, version_map FROM _sources WHERE version_map NOT NULL")
        for (key, digest) in try rows.map({ ([$0.int(0), $0.int(1)], $0.int(2)) }) { digests[key] = digest }
    }

    /// For a feed that has been edited. Gives what it did, in words. `formerEntities` has each entity's stored index.
    func forgetChanged(by policy: FeedPolicy, feed: Int, formerEntities: [Int?], in graph: Graph) throws -> [String] {
        let changed = policy.versionMaps.filter { entity, digest in
            formerEntities[entity].map { digests[[feed, $0]] != Int(truncatingIfNeeded: digest) } ?? false
        }
        guard !changed.isEmpty else { return [] }
        var ids: [Int] = []
        try graph.digests.forEach(feed: feed) { ids.append($0.node) }
        var entities: Set<Int> = []
        for id in ids {
            var node = try graph.nodes.load(id)
            guard changed[node.entity] != nil, let index = node.claimIndex(feed) else { continue }
            node.claims[index].flags.insert(.versionForgotten)
            try graph.nodes.save(node)
            if node.claims.count > 1 { graph.changes.edited.add(id) }
            entities.insert(node.entity)
        }
        return entities.sorted().map {
            "forget the versions of \(graph.shape.entities[$0].name) that the feed \(policy.name) has sent"
        }
    }
}

extension Upgrade {
    @Sendable static func addVersionMaps(_ connection: Connection) throws {
        try connection.execute("ALTER TABLE _sources ADD COLUMN version_map INTEGER")
    }
}
