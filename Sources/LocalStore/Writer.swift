import SyncdModel
import SyncdPosix
import SyncdSQLite

/// The transactions that change rows. `Store` lets one thread at a time in here.
struct Writer {
    private static let hugeSpool = 1_000_000

    let connection: Connection
    let setup: Store.Setup
    let catalog: Catalog
    /// Set for a merge of a file that stands in for the feed's request.
    var saved: SavedDocument?

    func merge(
        _ spool: Spool, basis: FetchBasis, now: Int64, force: Bool, confirms: Bool, cancellation: Cancellation?
    ) throws -> MergeResult {
        let feeds = FeedTable(connection)
        let feed = try feeds.named(basis.feed)
        guard feed.generation == basis.generation, let policy = setup.feeds.first(where: { $0.name == feed.name })
        else {
            throw Failure.modelChanged
        }
        spool.renumberEntities(from: basis.entities, to: setup.model)
        // A refresh that brings no record loses nothing in a power cut but its time of success, and so waits for no disk.
        let isIdle = spool.recordCount == 0 && spool.parts.allSatisfy { $0.part.coverage == .partial }
        let isDurable = !isIdle || policy.hasParts || setup.model.entities.contains { $0.expiry != nil }
        do {
            return try transaction(now: now, isDurable: isDurable, cancellation: cancellation) { graph, known in
                var result = MergeResult(rejected: spool.rejected, cleared: spool.cleared, problems: spool.problems)
                try connection.use(spool.recordCount < Self.hugeSpool ? .roomy : .modest)
                graph.watch.writer = feed.id
                let firstStamp = graph.state.nextStamp
                let applied = try apply(
                    spool, feed: feed, policy: policy, graph: graph, rejections: known, force: force)
                try connection.make(applied.droppedIndexes)
                if try applied.hasChanges || !graph.changes.isEmpty || !graph.expiredRows().isEmpty {
                    let clears = policy.onReject == .clear
                    graph.changes.entities = policy.entities
                    try graph.settle(rejecter: known.rejecter(feed: feed.id, firstStamp: firstStamp, clears: clears))
                }
                try graph.noteFaults(of: spool, feed: feed, rejections: known)
                result.rejected += applied.rejected
                result.cleared += known.clearings.count { known.reasons[$0.key] == nil }
                result.problems = Array((result.problems + applied.problems).prefix(Problem.reportLimit))
                result.problems += try graph.cardinalityProblems(limit: Problem.reportLimit - result.problems.count)
                try graph.reportStanding(of: feed.id, in: &result)
                if policy.hasParts { result.failedParts = try graph.parts.failedCount(feed: feed.id) }
                if policy.parentEntity != nil { try graph.watch.forget(upTo: basis.version, for: feed.id) }
                if confirms { try feeds.noteSuccess(feed.id, at: now) }
                try feeds.noteMerged(feed.id, failedParts: result.failedParts)
                try saved?.note(feed: feed.id, on: connection)
                try graph.close(
                    history: setup.history,
                    occasion: saved?.time.map { .past($0, entities: policy.entities) } ?? .change)
                result.entities = graph.countsByName
                return result
            }
        } catch let shrunk as Merge.Shrunk {
            try feeds.noteSmall(feed.id, since: shrunk.since)
            throw shrunk.failure
        }
    }

    func delete(now: Int64, select: () throws -> [Int64]) throws -> [String: Counts] {
        try transaction(now: now) { graph, _ in
            graph.changes.deleted = try select().map(Int.init)
            try graph.settle()
            try graph.close(history: setup.history)
            return graph.countsByName
        }
    }

    /// The merge ends with this call, which frees its table of keys before indexes are sorted.
    private func apply(
        _ spool: Spool, feed: FeedTable.Row, policy: FeedPolicy, graph: Graph, rejections: Rejections, force: Bool
    ) throws -> (droppedIndexes: [Definition], hasChanges: Bool, rejected: Int, problems: [Problem]) {
        let merge = try Merge(spool, feed: feed, policy: policy, graph: graph, rejections: rejections)
        let dropped = try merge.applyRecords(force: force)
        return (dropped, merge.hasChanges, merge.rejections.count, merge.rejections.problems + merge.problems)
    }

    private func transaction<Result>(
        now: Int64, isDurable: Bool = true, cancellation: Cancellation? = nil,
        _ body: (Graph, Rejections) throws -> Result
    ) throws -> Result {
        try connection.writeRestarting(isDurable: isDurable) { rejections in
            let graph = try Graph(connection, catalog: catalog, now: now, cancellation: cancellation)
            graph.alwaysLoadsInBulk = setup.alwaysLoadsInBulk
            try graph.watch.add(setup.feeds, shape: catalog.shape)
            // Sorting an index takes long in one call. The commit or rollback comes after this has ended.
            let interruption = connection.interrupt(every: 100_000) { cancellation?.isCancelled == true }
            defer { withExtendedLifetime(interruption) {} }
            return try body(graph, rejections)
        }
    }
}

extension Connection {
    /// Runs `body` in a transaction, and again from the start for as long as it finds more to reject.
    func writeRestarting<Result>(isDurable: Bool = true, commit: Bool = true, _ body: (Rejections) throws -> Result)
        throws -> Result
    {
        // A version that a reader has seen must outlast a power cut, or it could be given to other data.
        try execute("PRAGMA synchronous = \(isDurable ? "FULL" : "NORMAL")")
        try use(.modest)
        var rejections = Rejections()
        while true {
            do {
                return try write(commit: commit) { try body(rejections) }
            } catch let restart as Merge.Restart {
                rejections = restart.rejections
            }
        }
    }
}
