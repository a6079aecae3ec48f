import SyncdModel
import SyncdPosix
import SyncdSQLite

/// Brings a store to a setup in one transaction. What a change would lose is found out by making it.
enum Migrator {
    static func migrate(_ connection: Connection, to setup: Store.Setup, allowLoss: Bool, dryRun: Bool) throws
        -> Migration
    {
        let isBlank = try connection.integer("PRAGMA application_id") == 0
        let isUpgraded = try !isBlank && connection.isUpgraded()
        if try isUpgraded && StoreView(connection).header().modelFingerprint == setup.model.fingerprint
            && FeedChange(connection, to: setup.feeds).isEmpty
        {
            return Migration()
        }
        return try connection.writeRestarting(commit: !dryRun) { _ in
            if isBlank { try connection.execute(StoreFile.firstTables) }
            if !isUpgraded { try Upgrade.run(on: connection) }
            if !isUpgraded && !isBlank { try resolveWaitingRows(on: connection, history: setup.history) }
            var migration = try apply(setup, on: connection)
            if !isUpgraded && !isBlank {
                migration.steps.insert("upgrade the store to format \(StoreFile.format)", at: 0)
            }
            guard migration.losses.isEmpty || allowLoss || dryRun else {
                throw Failure(
                    .dataLoss, "the changed model would lose \(migration.losses.joined(separator: "; "))",
                    hint:
                        "If something was renamed, give it an `original_name`. To accept the loss, run `syncd migrate --allow-loss`."
                )
            }
            return migration
        }
    }

    /// Format 1 did not note which claims under held rows are said, nor what rests on a `deny` or a contest. A row that
    /// this holds is no loss, as its claims stay.
    private static func resolveWaitingRows(on connection: Connection, history: Duration) throws {
        let catalog = try Catalog(Layout(Model(storedIn: connection)), connection: connection)
        let graph = try Graph(connection, catalog: catalog, now: WallClock.now)
        let region = Region(graph)
        graph.expires = false
        for id in try graph.nodes.allWaiting() {
            graph.changes.edited.add(id)
            graph.changes.claims.add(contentsOf: try region.nested(in: region[id]))
        }
        try graph.settle()
        try graph.close(history: history)
    }

    private static func apply(_ setup: Store.Setup, on connection: Connection) throws -> Migration {
        let old = try Model(storedIn: connection)
        var schema = try SchemaChange(connection, from: old, to: setup.model, now: WallClock.now)
        let userObjects = try UserObjects(connection, match: schema.match)
        let graph = try schema.apply()
        graph.expires = false
        let schemaLosses = try schema.losses + userObjects.restore()
        let match = schema.match
        let rewritten = match.new.entities.filter { match.entities[$0.index] == nil || match.needsRewrite($0) }
        var feeds = try FeedChange(connection, to: setup.feeds)
        try feeds.findSuccessors(formerEntities: match.entities)
        let feedSteps = try feeds.apply(
            in: graph, rewritten: Set(rewritten.map(\.index)), formerEntities: match.entities)
        try graph.settle()
        let departures = try graph.describeDepartures()
        try graph.close(history: setup.history, occasion: .migration(reshaped: match.reshapedEntities))
        if match.breaksFollowers { try graph.sendFollowersBack() }
        return Migration(
            steps: match.steps + feedSteps, losses: schemaLosses + departures,
            abandoningFeeds: feeds.departed.filter { $0.listed > 0 }.map(\.name))
    }
}

extension Graph {
    /// The rows that have left because they no longer fit, in words.
    fileprivate func describeDepartures() throws -> [String] {
        let explanation = Explanation(Region(self))
        return try zip(shape.entities, journal.counts).filter { $1.deleted > 0 }.map { entity, counts in
            let sql = "SELECT id FROM _nodes WHERE changed = ? AND +entity = ? AND +key IS NOT NULL AND state & ?"
            let held = try connection.cached(sql).with(
                journal.version, catalog.entityIDs[entity.index], Node.State.held.rawValue
            )
            .first { $0.int(0) }
            return "\(counted(counts.deleted, "row")) of \(entity.name) from the cache"
                + (try held.map { " (\(try explanation.hold(of: explanation.region[$0])))" } ?? "")
        }
    }

    /// Makes every earlier version too old, so that followers read the cache anew.
    fileprivate func sendFollowersBack() throws {
        try advanceVersion(at: now)
        try moveHorizon(to: state.version)
        try purgeDisused()
        try state.save(to: connection)
    }
}
