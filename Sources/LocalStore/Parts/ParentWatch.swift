import SyncdSQLite

/// `_changed_parents`: the rows whose parts `refetch` makes due, noted as they change.
///
/// Comparing values at the next refresh would miss a change that was undone, and could not tell whose it was.
struct ParentWatch {
    private struct Watcher {
        let feed: Int
        /// Indexes into `EntityShape.columns`. Nil for any change of the row.
        let columns: Set<Int>?
    }

    /// The feed that is being merged, whose own writes do not count.
    var writer: Int?
    private let connection: Connection
    private let version: Int
    private var watchers: [Int: [Watcher]] = [:]

    /// `version` is the one that the changes get.
    init(_ connection: Connection, version: Int) { (self.connection, self.version) = (connection, version) }

    mutating func add(_ policies: [FeedPolicy], shape: Shape) throws {
        for policy in policies {
            guard let entity = policy.parentEntity, let watched = policy.watched else { continue }
            var columns: Set<Int>?
            if case .columns(let names) = watched {
                let all = shape.entities[entity].columns
                columns = Set(all.indices.filter { names.contains(all[$0].name) })
            }
            let feed = try FeedTable(connection).named(policy.name).id
            watchers[entity, default: []].append(Watcher(feed: feed, columns: columns))
        }
    }

    /// `columns` is empty if only a link that the row states has changed.
    func note(_ node: Int, entity: Int, columns: [Int]) throws {
        guard !watchers.isEmpty else { return }
        for watcher in watchers[entity] ?? [] where watcher.columns.map({ !$0.isDisjoint(with: columns) }) ?? true {
            try mark(node, for: watcher.feed)
        }
    }

    /// The row may come back with other values before its parts have been dropped.
    func noteRemoved(_ node: Int, entity: Int) throws {
        guard !watchers.isEmpty else { return }
        for watcher in watchers[entity] ?? [] { try mark(node, for: watcher.feed) }
    }

    func changed(for feed: Int) throws -> Set<Int> {
        Set(try connection.cached("SELECT node FROM _changed_parents WHERE feed = ?").with(feed).map { $0.int(0) })
    }

    /// A refresh has seen the changes up to `version`: it fetched those parts, or left them due.
    func forget(upTo version: Int, for feed: Int) throws {
        try connection.cached("DELETE FROM _changed_parents WHERE feed = ? AND version <= ?").with(feed, version).run()
    }

    private func mark(_ node: Int, for feed: Int) throws {
        guard feed != writer else { return }
        try connection.cached("INSERT OR REPLACE INTO _changed_parents VALUES (?, ?, ?)").with(feed, node, version)
            .run()
    }
}
