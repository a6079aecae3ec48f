/// Finds the claims that no chain of nested records leads to from a listed one, through rows in the cache.
final class SendingCheck {
    private static let searchDepth = 8

    private let graph: Graph
    /// True is certain. False only means that the short search found nothing.
    private var nearListed: [ClaimID: Bool] = [:]

    init(_ graph: Graph) { self.graph = graph }

    func unsent(among suspects: [ClaimID]) throws -> [ClaimID] {
        try unsupported(
            among: suspects,
            isAtRisk: { claim in
                try graph.checkCancellation()
                return try isSent(claim) && !isNearListed(claim, depth: Self.searchDepth)
            },
            dependents: { claim in
                guard try graph.isPresent(claim.node) else { return [] }
                return try graph.nested(in: graph.nodes.load(claim.node), feed: claim.feed)
                    .map { ClaimID(node: $0, feed: claim.feed) }
            },
            supporters: graph.enclosers,
            supports: { try graph.isPresent($0.node) && isSent($0) })
    }

    private func isSent(_ claim: ClaimID) throws -> Bool {
        try !graph.unsent.contains(claim) && graph.nodes.load(claim.node).claim(claim.feed)?.isSent == true
    }

    /// Settles the usual case at once, so that a row that many records share does not put all below it at risk.
    private func isNearListed(_ claim: ClaimID, depth: Int) throws -> Bool {
        if let known = nearListed[claim] { return known }
        nearListed[claim] = false
        guard !graph.unsent.contains(claim), let own = try graph.nodes.load(claim.node).claim(claim.feed), own.isSent
        else { return false }
        let found =
            try own.isListed
            || depth > 0
                && graph.enclosers(of: claim).contains {
                    try graph.isPresent($0.node) && isNearListed($0, depth: depth - 1)
                }
        nearListed[claim] = found
        return found
    }
}
