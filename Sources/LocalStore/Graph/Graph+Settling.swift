import SyncdModel

extension Graph {
    /// Far more than rows can need, since each comes and goes only a few times. It keeps a fault from holding the writer.
    private static let roundsPerNode = 16

    /// Brings the cache into line with the claims and links. Each round admits rows, works out which must leave, and
    /// removes them; that may queue more, though two rounds are usual.
    func settle() throws {
        var waiting = try nodes.waiting(.denied) + nodes.waiting(.spared)
        pending.arrivals.add(contentsOf: try nodes.waiting([.held, .duplicate]))
        for node in try waiting.map(nodes.load) where !shape.entities[node.entity].unique.isEmpty {
            uniqueChanges.note(node.id, entity: node.entity, former: nil)
            uniqueChanges.denied.insert(node.id)
        }
        var rounds = 0
        repeat {
            rounds += 1
            guard rounds <= Self.roundsPerNode * (journal.reach + 1) else {
                throw Failure(
                    .store, "the rules did not settle, so nothing was changed", hint: "This is a fault in syncd.")
            }
            try followBrokenNestings()
            try admit()
            pending.doubts.add(contentsOf: waiting)
            let departures = try Departures.decide(in: self)
            try apply(departures)
            try noteDenials(departures, before: waiting)
            waiting = departures.pinned.items
            try dropLeftovers()
        } while hasWork
        try writeToOnes()
        try logLinkChanges()
    }

    var hasWork: Bool { !pending.isEmpty || uniqueChanges.hasAliasWork }

    /// The rows that are older than their entity's `expire`.
    func expiredRows() throws -> [Int] {
        try shape.entities.flatMap { entity -> [Int] in
            guard let expiry = entity.definition.expiry, expires else { return [] }
            let limit = Value(expiry.cutoff(at: now, in: entity.definition))
            return try rows(entity.index).find(attribute: expiry.attribute, below: limit)
        }
    }

    /// Takes a row out of the cache. The caller has queued what depends on it.
    func removeRow(_ node: inout Node, cause: Cause) throws {
        try loadValues(&node)
        node.key = try keyValues(of: node).encoded
        if !journal.isNew(node.id) { node.cause = cause }
        node.state = duplicates.contains(node.id) ? .duplicate : []
        try rows(node.entity).delete(node.id)
        try journal.noteDeleted(node.id, entity: node.entity)
        try watch.noteRemoved(node.id, entity: node.entity)
    }

    private func apply(_ departures: Departures) throws {
        for id in departures.order {
            try checkCancellation()
            guard let cause = leaving[id] else { continue }
            var node = try nodes.load(id)
            try willChangePresence(of: node, isEntering: false)
            try logParents(of: node)
            if case let past = node.state.intersection([.wasListed, .wasOwned]), !past.isEmpty { pasts[id] = past }
            try removeRow(&node, cause: cause)
            // One that lasts a round and then leaves counts too, or it could come and go for ever.
            if isNewcomer(id) || !isFirstRound { refusals[id, default: 0] += 1 }
            if cause == .expired || cause == .deleted {
                if cause == .deleted { forgetfulFeeds.formUnion(node.claims.map(\.feed)) }
                for claim in node.claims { try dropClaim(of: claim.feed, from: &node) }
            }
            try settleClaims(&node)
            // What it lacked may have been asked for by a claim that turned out not to be sent, or be waiting for a
            // `unique` value that it had yet to be given.
            let hadUnwrittenValues = pending.unsettled.contains(id) && !shape.entities[node.entity].unique.isEmpty
            if departures.unsentNodes.contains(id) || hadUnwrittenValues, try isSent(node) { pending.arrivals.add(id) }
        }
        pending.unsettled.add(contentsOf: departures.unsentNodes.items)
        for id in pending.unsettled.items where leaving[id] == nil {
            var node = try nodes.load(id)
            try settleClaims(&node)
            // With one feed's needs gone, it may enter with a held row of another feed that has it nested.
            if !node.isVisible, try isSent(node) || node.claims.count > 1 { pending.arrivals.add(id) }
        }
        (pending.unsettled, unsent, leaving, newcomers) = (Worklist(), [], [:], [])
        isFirstRound = false
    }

    private func noteDenials(_ departures: Departures, before: [Int]) throws {
        for id in before.filter({ !departures.pinned.contains($0) }) + departures.pinned.items {
            var node = try nodes.load(id)
            let old = node.state
            node.state.subtract([.denied, .spared])
            if departures.pinned.contains(id) { node.state.insert(departures.denied.contains(id) ? .denied : .spared) }
            if node.state != old { try save(node) }
        }
    }
}
