import SyncdModel
import SyncdSQLite

/// Takes the store's list of feeds to the configuration's.
struct FeedChange {
    private let connection: Connection
    private let policies: [FeedPolicy]
    private let stored: [FeedTable.Row]
    /// The stored feed that each policy continues: the one of its name, or a departed one that it equals or succeeds.
    private var sources: [FeedTable.Row?]

    init(_ connection: Connection, to policies: [FeedPolicy]) throws {
        let stored = try FeedTable(connection).all()
        var departed = stored.filter { row in !policies.contains { $0.name == row.name } }
        self.connection = connection
        self.policies = policies
        self.stored = stored
        sources = policies.map { policy in
            stored.first { $0.name == policy.name }
                ?? departed.firstIndex { $0.fingerprint == policy.fingerprint }.map { departed.remove(at: $0) }
        }
    }

    var isEmpty: Bool {
        stored.count == policies.count
            && zip(stored, policies).allSatisfy { $0.name == $1.name && $0.fingerprint == $1.fingerprint }
    }

    /// What a feed fills and runs over, by the indexes of the stored model.
    private struct Role: Hashable {
        let entities: Set<Int>
        let parent: Int?
    }

    /// Where as many feeds of a role have come as have gone, takes them for the same ones under other names.
    /// Otherwise a rename together with any other edit would leave rows that nothing deletes.
    /// `formerEntities` has the stored index of each entity.
    mutating func findSuccessors(formerEntities: [Int?]) throws {
        let parents = try FeedTable(connection).parentEntities()
        let departures = try Dictionary(grouping: departed) { feed in
            let rows = try connection.cached("SELECT entity FROM _sources WHERE feed = ?").with(feed.id)
            return Role(entities: Set(try rows.map { $0.int(0) }), parent: parents[feed.id])
        }
        let arrivals = Dictionary(grouping: policies.indices.filter { sources[$0] == nil }) { index in
            Role(
                entities: Set(policies[index].entities.compactMap { formerEntities[$0] }),
                parent: policies[index].parentEntity.flatMap { formerEntities[$0] })
        }
        for (role, indexes) in arrivals {
            guard let gone = departures[role], gone.count == indexes.count else { continue }
            // What a feed has gathered without pruning cannot be fetched again.
            for (index, feed) in zip(indexes, gone) where feed.prunes || !policies[index].prunes {
                sources[index] = feed
            }
        }
    }

    /// The stored feeds that nothing continues.
    var departed: [FeedTable.Row] { stored.filter { feed in !sources.contains { $0?.id == feed.id } } }

    /// Gives the changes in words. `rewritten` are the entities whose claims have changed their form.
    func apply(in graph: Graph, rewritten: Set<Int>, formerEntities: [Int?]) throws -> [String] {
        var steps: [String] = []
        for feed in departed {
            try retire(feed, in: graph)
            steps.append("remove the feed \(feed.name), keeping the rows that only it sent")
        }
        let versionMaps = try VersionMaps(connection)
        try connection.execute("DELETE FROM _sources")
        for (position, (policy, source)) in zip(policies, sources).enumerated() {
            let id = try save(policy, as: source?.id, position: position)
            guard let source else {
                steps.append("add the feed \(policy.name)")
                continue
            }
            if source.name != policy.name { steps.append("rename the feed \(source.name) to \(policy.name)") }
            guard source.fingerprint != policy.fingerprint || !rewritten.isDisjoint(with: policy.entities) else {
                continue
            }
            try FeedTable(connection).outdate(id)
            if source.fingerprint != policy.fingerprint {
                steps += try versionMaps.forgetChanged(by: policy, feed: id, formerEntities: formerEntities, in: graph)
            }
            try graph.digests.voidHashes(feed: id)
            steps.append("fetch the feed \(policy.name) anew")
            guard policy.hasParts, !graph.feedsWithParts.contains(id) else { continue }
            // What it listed as a plain feed becomes the list of a parent that its next refresh will not have.
            let part = try graph.parts.save(Checkpoint(), feed: id, key: [])
            for node in try listedNodes(of: id, in: graph) { try graph.parts.list(node, part: part) }
        }
        try graph.readFeeds()
        return steps
    }

    /// Its rows stay, unsent, until another feed sends them or `syncd delete` removes them.
    private func retire(_ feed: FeedTable.Row, in graph: Graph) throws {
        for node in try listedNodes(of: feed.id, in: graph) { try graph.unlist(node, feed: feed.id, keepingRow: true) }
        for part in try graph.parts.ids(feed: feed.id) { try graph.parts.delete(part) }
        try graph.watch.forget(upTo: .max, for: feed.id)
        let cleared = "position = NULL, parent_entity = NULL, has_parts = 0, recurses = 0, report = NULL"
        try connection.cached("UPDATE _feeds SET \(cleared) WHERE id = ?").with(feed.id).run()
    }

    private func listedNodes(of feed: Int, in graph: Graph) throws -> [Int] {
        var nodes: [Int] = []
        try graph.digests.forEach(feed: feed) { if $0.isListed { nodes.append($0.node) } }
        return nodes
    }

    private func save(_ policy: FeedPolicy, as id: Int?, position: Int) throws -> Int {
        let statement = try connection.cached(
            """
            INSERT INTO _feeds (id, position, fingerprint, parent_entity, name, prunes, has_parts, recurses)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE
            SET position = ?2, fingerprint = ?3, parent_entity = ?4, name = ?5, prunes = ?6, has_parts = ?7, recurses = ?8
            RETURNING id
            """)
        statement.bind(5, policy.name)
        statement.bind(6, policy.prunes ? 1 : 0)
        statement.bind(7, policy.hasParts ? 1 : 0)
        statement.bind(8, policy.recurses ? 1 : 0)
        let saved =
            try statement.with(id, position, Int(truncatingIfNeeded: policy.fingerprint), policy.parentEntity)
            .map { $0.int(0) }.first ?? 0
        for entity in policy.entities {
            let map = Int(truncatingIfNeeded: policy.versionMaps[entity] ?? 0)
            try connection.cached("INSERT INTO _sources VALUES (?, ?, ?)").with(entity, saved, map).run()
        }
        return saved
    }
}
