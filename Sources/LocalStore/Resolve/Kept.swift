import SyncdModel

/// Layer 5: the rows that stay though no feed sends them (rule 16). `Denials` has those that a `deny` keeps.
///
///     before: [{"id": 1, "tags": [{"id": 7}]}]        now: [{"id": 1, "tags": []}]
///
/// Under `nullify`, tag 7 stays with the fields that it showed. Under `cascade` or `orphans: delete` it goes, unless it
/// is nested in another row that stays unsent. All this follows from what is stored: that the row was present, which
/// claims it showed, and the marks `wasListed` and `wasOwned`.
struct Kept {
    let region: Region
    /// By entity, the column of `expire` and the least value that has not expired.
    private var expiries: [Int: (column: Int, limit: Value)] = [:]

    init(_ region: Region) {
        self.region = region
        for entity in region.shape.entities {
            guard let (attribute, limit) = region.graph.expiry(of: entity),
                let column = entity.columns(of: .attribute(attribute)).first
            else { continue }
            expiries[entity.index] = (column, limit)
        }
    }

    /// Whether a feed has listed the row, so that it goes as soon as none sends it (rule 9).
    func isListed(_ row: Row) -> Bool {
        row.state.contains(.wasListed) || row.claims.contains { $0.isListed && !$0.isSent }
    }

    /// For layer 3: whether an unsent row can stay at all. More rows present never make it false.
    func mayStay(_ row: Row) throws -> Bool {
        guard row.wasPresent, !row.isForgotten, !isListed(row) else { return false }
        return try !isOwned(row) || isNested(row, at: row.entity.incoming) { try region[$0.source].isPresent }
    }

    /// Those of `rows` that layer 3 has left but that cannot stay, with the orphans below them.
    func leavers(among rows: [Row]) throws -> [(row: Row, cause: Cause)] {
        let (needs, relations) = (Needs(region: region), Relations(region))
        var leavers: [(row: Row, cause: Cause)] = []
        var unsent: [Int] = []
        for row in rows where row.isPresent {
            try region.graph.checkCancellation()
            if !row.isSent { unsent.append(row.id) }
            if try isExpired(row) || !row.isSent && !cascaders(of: row).isEmpty
                || !needs.areMetAsShown(for: row, relations: relations)
            {
                leavers.append((row, try cause(for: row, otherwise: .held)))
            }
        }
        for row in try orphans(among: unsent) { leavers.append((row, try cause(for: row, otherwise: .orphan))) }
        return leavers
    }

    func cause(for row: Row, otherwise cause: Cause) throws -> Cause {
        if row.isForgotten, let cause = row.cause { return cause }
        return try isExpired(row) ? .expired : row.wasPresent && !cascaders(of: row).isEmpty ? .cascade : cause
    }

    /// The leaving rows whose `cascade` reaches this one.
    func cascaders(of row: Row) throws -> [Row] {
        var found: [Row] = []
        for end in row.entity.incoming where end.rule == .cascade {
            found += try Relations(region, includesLeaving: true).sources(of: row, at: end).filter { !$0.isPresent }
        }
        return found
    }

    /// Ends the row's way back to a parent whose record no longer has it nested, which would otherwise keep the link
    /// for good. It counts on while the row's own claim is sent. Gives whether there was one.
    @discardableResult
    func endWayBack(from row: Row, to parent: Int, at end: End, feed: Int) throws -> Bool {
        guard let inverse = region.shape.inverse(of: end), !inverse.isKey else { return false }
        let links = try region.links(from: row, at: inverse).filter {
            $0.feed == feed && $0.target == parent && !row.hasEnded($0, at: inverse)
        }
        for link in links { row.ended.insert(LinkID(link, at: inverse)) }
        return !links.isEmpty
    }

    /// The same for each parent that still has the row nested, but has left or no longer shows that record.
    func endWaysBack(from row: Row) throws -> Bool {
        guard row.claims.contains(where: { !$0.isSent && row.shows($0) }) else { return false }
        var hasEnded = false
        for end in row.entity.incoming {
            for link in try region.storedLinks(to: row, at: end) where link.isNested {
                guard let claim = row.claim(link.feed), !claim.isSent, row.shows(claim) else { continue }
                let parent = try region[link.source]
                if parent.isPresent, parent.claim(link.feed).map(parent.shows) == true { continue }
                if try endWayBack(from: row, to: parent.id, at: end, feed: link.feed) { hasEnded = true }
            }
        }
        return hasEnded
    }

    private func orphans(among unsent: [Int]) throws -> [Row] {
        var search = SupportSearch<Int>(
            isRoot: { try region[$0].isPinned || !isOwned(region[$0]) }, supporters: keepers)
        var orphans = Worklist<Int>()
        var suspects = unsent
        while let suspect = try suspects.popLast().map({ try region[$0] }) {
            guard suspect.isPresent, !suspect.isSent, !orphans.contains(suspect.id) else { continue }
            // It stays and keeps what is nested in it, but is reported as denied.
            if suspect.isPinned, try isOwned(suspect) && keepers(of: suspect.id)() == nil { orphans.add(suspect.id) }
            for id in try search.unsupported(from: suspect.id) where !orphans.contains(id) {
                orphans.add(id)
                suspects += try region.nested(in: region[id]).map(\.node)
            }
        }
        return try orphans.items.map { try region[$0] }
    }

    /// The rows that stay unsent and show a record with this one nested in it.
    private func keepers(of id: Int) throws -> Region.Stream<Int> {
        let row = try region[id]
        let next = region.stream(to: row, at: row.entity.incoming) { link, _ in
            guard link.isNested else { return false }
            let source = try region[link.source]
            return source.isPresent && !source.isSent && source.claim(link.feed).map(source.shows) == true
        }
        return { try next()?.source }
    }

    private func isOwned(_ row: Row) throws -> Bool {
        try row.state.contains(.wasOwned)
            || isNested(row, at: row.entity.incoming.filter(\.relationship.ownsNested)) { _ in true }
    }

    private func isNested(_ row: Row, at ends: [End], where counts: @escaping (Link) throws -> Bool) throws -> Bool {
        try region.stream(to: row, at: ends) { link, _ in try link.isNested && counts(link) }() != nil
    }

    private func isExpired(_ row: Row) throws -> Bool {
        guard !expiries.isEmpty, let (column, limit) = expiries[row.entity.index] else { return false }
        if column < row.entity.keyCount { return try region.key(of: row)[column].isOlder(than: limit) }
        try region.loadValues(of: row)
        let attribute = row.entity.attributes[column - row.entity.keyCount]
        return row.entity.value(of: attribute, among: row.shownClaims).isOlder(than: limit)
    }
}
