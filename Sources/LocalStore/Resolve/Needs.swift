/// Layer 2: what a row must have to be in the cache (rule 15).
///
///     sales: [{"id": 1, "buyer": {"id": 2, "land": 3}}]        buyers: [{"id": 2}]
///
/// With cascades throughout, sale 1 needs buyer 2 and buyer 2 needs land 3. Needs come from said claims, so the buyer
/// has that need whether or not the sale gets in. A need that came and went with presence could make a row's presence
/// depend on its own absence.
struct Needs {
    let region: Region

    /// The row that wins among the said claims that name one. A parent's list makes no need.
    func target(of row: Row, at end: End) throws -> Row? {
        guard end.needsTarget else { return nil }
        let said = try region.links(from: row, at: end).filter { link in
            !link.flags.contains(.superseded) && row.claim(link.feed).map { row.counts($0, among: .said) } == true
        }
        return try row.winner(among: said).map { try region[$0.target] }
    }

    /// Whether the row lacks something that no feed says, and so cannot enter whatever else does.
    func isHopeless(_ row: Row) throws -> Bool {
        try !hasRequiredAttributes(row, among: \.isSaid)
            || row.entity.ends.contains { try target(of: row, at: $0).map { !$0.isPresent && !$0.isSaid } ?? false }
    }

    /// For layer 3. Every claim that is sent or remembered counts, so more rows present never make it false.
    func areMet(for row: Row) throws -> Bool {
        func counts(_ claim: Claim?, of row: Row) -> Bool {
            claim.map { $0.isSent || row.wasPresent && $0.isShown } ?? false
        }
        return try hasRequiredAttributes(row) { counts($0, of: row) }
            && hasLinks(row, target: target) { link, _, source in
                !link.flags.contains(.superseded) && counts(source.claim(link.feed), of: source)
            }
    }

    /// The same of the claims that show. They differ for a row that no feed sends, and where feeds disagree.
    func areMetAsShown(for row: Row, relations: Relations) throws -> Bool {
        try hasRequiredAttributes(row, among: row.shows)
            && hasLinks(row, target: relations.named) { link, end, source in source.shows(link, at: end) }
    }

    private func hasRequiredAttributes(_ row: Row, among counts: (Claim) -> Bool) -> Bool {
        row.entity.requiredAttributes.allSatisfy { attribute in
            row.claims.contains { $0.given.contains(attribute) && counts($0) }
        }
    }

    private func hasLinks(
        _ row: Row, target: (Row, End) throws -> Row?, counts: @escaping (Link, End, Row) -> Bool
    ) throws -> Bool {
        for end in row.entity.ends where end.canHold {
            // A row that this one is about to deny must not be the reason that this one goes first.
            func isThere(_ other: Row) -> Bool { other.isPresent || end.inverseRule == .deny && other.wasPresent }
            if !end.isToMany, let named = try target(row, end) {
                guard isThere(named) else { return false }
            } else if end.isRequired, try !region.links(from: row, at: end).contains(where: { counts($0, end, row) }) {
                let inverse = region.shape.inverse(of: end).map { [$0] } ?? []
                let next = region.stream(to: row, at: inverse) { link, end in
                    let source = try region[link.source]
                    return isThere(source) && counts(link, end, source)
                }
                guard try next() != nil else { return false }
            }
        }
        return true
    }
}
