/// Layer 1: which claims are listed, or nested in a said claim of the same feed. Presence plays no part.
///
///     sales: [{"id": 1, "buyer": {"id": 2}}]
///
/// Sale 1 and buyer 2 are both said, even while the sale is held. Once the feed drops the sale, neither is.
struct Said {
    let region: Region

    /// Follows up claims that may have begun or ceased to be said, and gives the rows on which one has.
    func settle(_ claims: [ClaimID]) throws -> [Row] {
        var changed: [Row] = []
        var suspects = claims
        // Each counts as said at first, with all that is nested in it.
        var index = 0
        while index < suspects.count {
            let (row, feed) = (try region[suspects[index].node], suspects[index].feed)
            index += 1
            guard !row.isForgotten, let place = row.claimIndex(feed), !row.claims[place].isSaid else { continue }
            row.claims[place].flags.insert(.said)
            changed.append(row)
            suspects += try region.nested(in: row, feed: feed)
        }
        var search = SupportSearch<ClaimID>(
            isRoot: { try region[$0.node].has(.listed, $0.feed) },
            supporters: { claim in try region.enclosers(of: claim) { $0.has(.said, claim.feed) } })
        index = 0
        while index < suspects.count {
            try region.graph.checkCancellation()
            let suspect = suspects[index]
            index += 1
            guard try region[suspect.node].has(.said, suspect.feed) else { continue }
            for claim in try search.unsupported(from: suspect) {
                let row = try region[claim.node]
                if let place = row.claimIndex(claim.feed) { row.claims[place].flags.subtract([.said, .sent]) }
                changed.append(row)
                suspects += try region.nested(in: row, feed: claim.feed)
            }
        }
        return changed
    }

    /// The feeds forget a row that has expired or that `syncd delete` names. Gives the claims that were nested in it.
    func forget(_ row: Row) throws -> [ClaimID] {
        row.isForgotten = true
        for index in row.claims.indices { row.claims[index].flags.subtract([.said, .sent]) }
        return try region.nested(in: row)
    }
}
