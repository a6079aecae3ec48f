import SyncdModel

/// Which statements win, and so which rows are related (rule 12) and what their columns are.
/// One is good for as long as no row is struck.
final class Relations {
    private let region: Region
    /// Whether a row that is leaving still counts. Its delete rules have yet to run.
    private let includesLeaving: Bool
    private var latest: [RowEnd: Row?] = [:]

    init(_ region: Region, includesLeaving: Bool = false) {
        self.region = region
        self.includesLeaving = includesLeaving
    }

    /// The row that the row's own to-one names, present or not. Among feeds, rule 8 decides.
    func named(by row: Row, at end: End) throws -> Row? {
        try row.winner(among: statements(of: row, at: end)).map { try region[$0.target] }
    }

    /// The row that a to-one leads to.
    func partner(of row: Row, at end: End) throws -> Row? {
        if end.isOneToOne, !end.isKey, let inverse = region.shape.inverse(of: end) {
            guard let other = try latestStatement(at: row, end), counts(other) else { return nil }
            return try latestStatement(at: other, inverse) === row ? other : nil
        }
        if let target = try named(by: row, at: end) { return counts(target) ? target : nil }
        func rank(_ found: (source: Row, link: Link)) -> (Int, Int) {
            (found.source.has(.sent, found.link.feed) ? 1 : 0, found.link.since ?? 0)
        }
        return try statements(about: row, at: region.shape.inverse(of: end)).max { rank($0) < rank($1) }?.source
    }

    func related(to row: Row, at end: End) throws -> [Row] {
        guard end.isToMany else { return try partner(of: row, at: end).map { [$0] } ?? [] }
        let inverse = region.shape.inverse(of: end)
        var ids = Worklist<Int>()
        ids.add(contentsOf: try statements(of: row, at: end).map(\.target))
        ids.add(contentsOf: try statements(about: row, at: inverse).map(\.source.id))
        let others = try ids.items.map { try region[$0] }.filter(counts)
        guard let inverse, !inverse.isToMany else { return others }
        return try others.filter { try partner(of: $0, at: inverse) === row }
    }

    /// The rows whose relationship `end` leads to this one.
    func sources(of row: Row, at end: End) throws -> [Row] {
        if let inverse = region.shape.inverse(of: end) { return try related(to: row, at: inverse) }
        return try statements(about: row, at: end).map(\.source).filter {
            try end.isToMany || named(by: $0, at: end) === row
        }
    }

    /// The row as its table should have it.
    func columns(of row: Row) throws -> [Value] {
        try region.loadValues(of: row)
        let shown = row.shownClaims
        var columns = try region.key(of: row)
        for attribute in row.entity.attributes { columns.append(row.entity.value(of: attribute, among: shown)) }
        for end in row.entity.ends where !end.isToMany && !end.isKey {
            let key = try partner(of: row, at: end).map(region.key) ?? keptKey(of: row, at: end)
            columns += key ?? Array(repeating: .null, count: region.shape.entities[end.target].keyCount)
        }
        return columns
    }

    /// Under `no_action`, the key of a deleted row stays until the row's own statement changes.
    private func keptKey(of row: Row, at end: End) throws -> [Value]? {
        guard end.keepsDeletedKey, row.stored.isVisible, !region.graph.changes.restated.contains(RowEnd(row.id, end))
        else { return nil }
        let stored = try region.storedColumns(of: row)
        let key = row.entity.columns(of: .relationship(end.index)).map { stored[$0] }
        let former = try region.find(entity: end.target, key: key)
        return former?.isPresent == true || !row.wasVisible && former?.wasVisible != true ? nil : key
    }

    private func counts(_ row: Row) -> Bool { row.isPresent || includesLeaving && row.wasPresent }

    private func statements(of row: Row, at end: End) throws -> [Link] {
        try region.links(from: row, at: end).filter { row.shows($0, at: end) }
    }

    private func statements(about row: Row, at end: End?) throws -> [(source: Row, link: Link)] {
        guard let end else { return [] }
        return try region.links(to: row, at: end).compactMap { link in
            let source = try region[link.source]
            return counts(source) && source.shows(link, at: end) ? (source, link) : nil
        }
    }

    /// The far end of the latest statement, from either side, that involves one row's one-to-one.
    func latestStatement(at row: Row, _ end: End) throws -> Row? {
        if let known = latest[RowEnd(row.id, end)] { return known }
        guard let inverse = region.shape.inverse(of: end) else { return nil }
        var best: (since: Int, other: Row)?
        func offer(_ link: Link, _ other: Row) {
            if link.since ?? 0 > best?.since ?? -1 { best = (link.since ?? 0, other) }
        }
        // A key cannot be taken from its row, so there only the row whose key it is has a say.
        if !inverse.isKey, let target = try named(by: row, at: end) {
            for link in try statements(of: row, at: end) where link.target == target.id { offer(link, target) }
        }
        for (source, link) in try statements(about: row, at: end.isKey ? nil : inverse)
        where try named(by: source, at: inverse) === row {
            offer(link, source)
        }
        latest[RowEnd(row.id, end)] = .some(best?.other)
        return best?.other
    }
}
