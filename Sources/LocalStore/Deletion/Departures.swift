import SyncdModel

/// Works out which claims are no longer sent and which rows must leave (rules 9 and 15 to 18), without writing.
/// The result is in `Graph.unsent` and `Graph.leaving`. It uses worklists, as chains run too deep for recursion.
final class Departures {
    /// The rows that a `deny` keeps, with all whose going would take them along.
    let pinned: Worklist<Int>
    /// Those of them that have a reason of their own to go.
    private(set) var denied: Set<Int> = []
    /// The leaving rows, in the order in which that was decided.
    private(set) var order: [Int] = []
    private(set) var unsentNodes = Worklist<Int>()

    let graph: Graph
    /// The leaving rows whose `cascade` reaches each row.
    private(set) var cascaders: [Int: [Int]] = [:]
    let condemned: [Int: Cause]
    private var doubts: Worklist<Int>
    private var suspects: [ClaimID]
    /// Unsent rows that stay only if they are nested in another row that stays unsent.
    private var orphans = Worklist<Int>()
    /// Rows of several feeds that lack something. They wait, as the claim that asks for it may turn out unsent.
    private var needy = Worklist<Int>()
    /// Required one-to-ones, checked last because a rival that leaves gives way.
    private var contests = Worklist<RowEnd>()

    /// Tries the departures, and again with more rows pinned for as long as a `deny` objects.
    static func decide(in graph: Graph) throws -> Departures {
        var named = Dictionary(try graph.expiredRows().map { ($0, Cause.expired) }) { first, _ in first }
        for id in try graph.reach(of: graph.pending.condemned) { named[id] = .deleted }
        graph.pending.doubts.add(contentsOf: named.keys.sorted())
        defer { (graph.pending.doubts, graph.pending.suspects, graph.pending.condemned) = (Worklist(), [], []) }
        var pinned = Worklist<Int>()
        while true {
            let attempt = Departures(graph, condemned: named, pinned: pinned)
            try attempt.run()
            let more = graph.shape.hasDeny ? try attempt.rowsToPin() : []
            if more.isEmpty { return attempt }
            pinned.add(contentsOf: more)
        }
    }

    private init(_ graph: Graph, condemned: [Int: Cause], pinned: Worklist<Int>) {
        self.graph = graph
        self.condemned = condemned
        self.pinned = pinned
        doubts = graph.pending.doubts
        suspects = graph.pending.suspects
        (graph.unsent, graph.leaving) = ([], [:])
    }

    private func run() throws {
        while !(suspects.isEmpty && doubts.isEmpty && orphans.isEmpty && needy.isEmpty && contests.isEmpty) {
            graph.latestStatements = [:]
            if !suspects.isEmpty { try findUnsent() }
            while let id = doubts.pop() { try examine(id) }
            if !suspects.isEmpty { continue }
            try removeOrphans()
            if doubts.isEmpty, suspects.isEmpty { try removeNeedy() }
            if doubts.isEmpty, suspects.isEmpty { try removeLosers() }
        }
        graph.latestStatements = [:]
    }

    private func findUnsent() throws {
        let found = try SendingCheck(graph).unsent(among: suspects)
        suspects = []
        for claim in found {
            graph.unsent.insert(claim)
            unsentNodes.add(claim.node)
            doubts.add(claim.node)
            // Its statements may have counted only on trust, and then no change of a stored link will tell.
            if graph.pending.unsettled.contains(claim.node) {
                doubts.add(contentsOf: try graph.rowsRelying(on: graph.nodes.load(claim.node)))
            }
        }
    }

    private func examine(_ id: Int) throws {
        try graph.checkCancellation()
        guard try graph.isPresent(id) else { return }
        let node = try graph.current(id)
        if let cause = condemned[id] { return try leave(node, cause) }
        let isCascaded = cascaders[id] != nil
        if try !graph.isSent(node) {
            if isCascaded { return try leave(node, .cascade) }
            if graph.isNewcomer(id) || node.state.contains(.wasListed) { return try leave(node, .unlisted) }
            if try isOwned(node) { orphans.add(id) }
        }
        if graph.duplicates.contains(id) { return try leave(node, .held) }
        if try graph.lack(of: node) != nil {
            return node.claims.count(where: \.isSent) > 1
                ? needy.add(id) : try leave(node, isCascaded ? .cascade : .held)
        }
        for end in graph.shape.entities[node.entity].ends where end.isOneToOne && end.isRequired {
            contests.add(RowEnd(id, end))
        }
    }

    private func isOwned(_ node: Node) throws -> Bool {
        try node.state.contains(.wasOwned)
            || graph.enclosures(of: node.id, entity: node.entity).contains { $0.end.relationship.ownsNested }
    }

    private func removeOrphans() throws {
        let lost = try unsupported(
            among: orphans.drain(),
            isAtRisk: { id in
                guard try graph.isPresent(id), !pinned.contains(id) else { return false }
                let node = try graph.current(id)
                return try !graph.isSent(node) && isOwned(node)
            },
            dependents: { id in
                let node = try graph.current(id)
                return try node.claims.filter(\.isShown).flatMap { try graph.nested(in: node, feed: $0.feed) }
            },
            supporters: { id in
                try graph.enclosures(of: id, entity: graph.nodes.load(id).entity).map(\.link).filter { link in
                    guard try graph.isPresent(link.source) else { return false }
                    let source = try graph.current(link.source)
                    return try source.claim(link.feed)?.isShown == true && !graph.isSent(source)
                }.map(\.source)
            },
            supports: { _ in true })
        for id in lost { try leave(graph.current(id), .orphan) }
    }

    private func removeNeedy() throws {
        let lacking = try needy.drain().filter { try graph.isPresent($0) && graph.lack(of: graph.current($0)) != nil }
        for id in lacking { try leave(graph.current(id), cascaders[id] == nil ? .held : .cascade) }
    }

    private func removeLosers() throws {
        graph.latestStatements = [:]
        let losers = try contests.drain().filter { item in
            let end = graph.shape.ends[item.end]
            let counts: Graph.Presence = end.inverseRule == .deny ? graph.isPresentOrLeaving : graph.isPresent
            return try graph.isPresent(item.node)
                && graph.partner(of: graph.current(item.node), at: end, among: counts) == nil
        }
        for item in losers where try graph.isPresent(item.node) { try leave(graph.current(item.node), .held) }
        graph.latestStatements = [:]
    }

    private func leave(_ node: Node, _ cause: Cause) throws {
        guard !pinned.contains(node.id) else {
            denied.insert(node.id)
            return
        }
        graph.leaving[node.id] = cause
        order.append(node.id)
        let entity = graph.shape.entities[node.entity]
        for end in entity.ends {
            // A row that was only let in on trust was never there, so its rules do not run.
            if end.rule == .cascade, !graph.isNewcomer(node.id) {
                for id in try graph.related(to: node, at: end) {
                    cascaders[id, default: []].append(node.id)
                    doubts.add(id)
                }
            }
            guard node.claims.contains(where: { $0.given.contains(end.field) }) else { continue }
            let isNeeded = graph.shape.inverse(of: end)?.isRequired == true
            for link in try graph.links(end).from(node.id) where link.isNested || isNeeded {
                doubts.add(link.target)
                if link.isNested { suspects.append(ClaimID(node: link.target, feed: link.feed)) }
            }
        }
        for end in entity.incoming where end.needsTarget {
            doubts.add(contentsOf: try graph.links(end).to(node.id).map(\.source))
        }
    }
}

extension Graph {
    /// The rows of a batch delete, and all that their cascades reach (rule 18). This is settled before any leaves,
    /// as one that left for another reason first would be neither forgotten nor followed.
    fileprivate func reach(of roots: [Int]) throws -> Set<Int> {
        var reached = Set(roots)
        var stack = shape.ends.contains { $0.rule == .cascade } ? roots : []
        while let id = stack.popLast() {
            try checkCancellation()
            let node = try nodes.load(id)
            for end in shape.entities[node.entity].ends where end.rule == .cascade {
                stack += try related(to: node, at: end).filter { reached.insert($0).inserted }
            }
        }
        return reached
    }
}
