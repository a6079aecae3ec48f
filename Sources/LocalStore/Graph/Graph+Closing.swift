import SyncdModel

/// The end of a transaction.
extension Graph {
    /// Throws `Merge.Restart` if a `unique` value is on two rows. A row whose record came from `feed` at `firstStamp`
    /// or later has that record rejected, or with `clears` its optional values cleared. Any other is held.
    func checkUnique(feed: Int? = nil, firstStamp: Int = 0, clears: Bool = false, known: Rejections) throws {
        var rejections = known
        var blameless: Set<Int> = []
        for conflict in try findConflicts() where !(clears && conflict.isConsequence) {
            let node = try nodes.load(conflict.node)
            let key = try keyHash(of: node)
            if let claim = feed.flatMap(node.claim), claim.stamp >= firstStamp, known.reasons[key] == nil {
                let reason = Rejections.Reason(code: "unique", message: conflict.message)
                let cleared = known.clearings[key]?.attributes ?? []
                if clears, !conflict.optionalAttributes.isSubset(of: cleared) {
                    rejections.clearings[key] = (reason, cleared.union(conflict.optionalAttributes))
                } else {
                    rejections.reasons[key] = reason
                }
            } else if !conflict.isConsequence, node.id < firstFreshNode {
                blameless.insert(node.id)
            }
        }
        // A row's clash may end with the records just rejected, so it is held only if the next try still finds it.
        if rejections.size == known.size { rejections.duplicates.formUnion(blameless) }
        // References followed a value to a row that did not stay, so they have to be pointed again without it.
        for id in uniqueChanges.chosenOverRivals where try !journal.isVisible(id) {
            rejections.shunned.insert(try keyHash(of: nodes.load(id)))
        }
        guard rejections.size == known.size else { throw Merge.Restart(rejections: rejections) }
    }

    /// Writes what is still in memory, moves the version if a row has changed, and forgets old deletions.
    func close(history: Duration, occasion: Chronicle.Occasion = .change) throws {
        try flushBookkeeping()
        let chronicle = Chronicle(connection: connection, catalog: catalog, now: now, occasion: occasion)
        let time = try chronicle.record(difference(of:))
        try forgetDeletions(before: now - history.microseconds)
        try purgeDisused()
        if journal.hasChanges { try advanceVersion(at: time) }
        try state.save(to: connection)
    }

    func flushBookkeeping() throws {
        let feeds = FeedTable(connection)
        for (feed, change) in listedChanges where change != 0 { try feeds.add(listed: change, to: feed) }
        for feed in forgetfulFeeds { try feeds.outdate(feed) }
        try digests.flush()
    }

    var countsByName: [String: Counts] {
        Dictionary(uniqueKeysWithValues: zip(shape.entities.map(\.name), journal.counts).filter { $0.1 != Counts() })
    }

    /// Adds the feed's held and denied rows to a result.
    func reportStanding(of feed: Int, in result: inout MergeResult) throws {
        func add(_ kind: Node.State, code: String, explain: (Int) throws -> String) throws -> Int {
            let room = max(0, Problem.reportLimit - result.problems.count)
            let (count, first) = try nodes.waiting(kind, feed: feed, limit: room)
            result.problems += try first.map { Problem(code: code, message: try explain($0)) }
            return count
        }
        let denied = try add(.denied, code: "denied", explain: explainDenial)
        let held =
            try add(.held, code: "held", explain: explainHold)
            + add([.held, .duplicate], code: "held", explain: explainHold)
        (result.denied, result.held) = (denied, held)
    }
}
