import SyncdModel

/// The rows and claims that have to be judged, and the one function that says what a change can affect.
final class Doubts {
    /// Every row that has been in doubt. No other can differ from what the tables have.
    @exclusivity(unchecked) private(set) var judged: [Row] = []
    /// Claims that may no longer be sent.
    @exclusivity(unchecked) var claims: [ClaimID] = []
    private let region: Region
    @exclusivity(unchecked) private var queue: [Row] = []
    @exclusivity(unchecked) private var head = 0
    /// One-to-ones where another statement may now be the latest.
    private var contested = Worklist<RowEnd>()

    init(_ region: Region) { self.region = region }

    func add(_ row: Row) {
        if !row.isJudged { judged.append(row) }
        if !row.isQueued { queue.append(row) }
        (row.isJudged, row.isQueued) = (true, true)
    }

    func next() throws -> Row? {
        if head == queue.count {
            (queue, head) = ([], 0)
            for item in contested.drain() {
                let rivals = try region.neighbours(of: region[item.node], at: region.shape.ends[item.end])
                for id in rivals { add(try region[id]) }
            }
        }
        guard head < queue.count else { return nil }
        head += 1
        queue[head - 1].isQueued = false
        return queue[head - 1]
    }

    /// Doubts a row whose own links, or links to which, have changed.
    func relink(_ row: Row) {
        add(row)
        for end in row.entity.ends where end.isOneToOne { contested.add(RowEnd(row.id, end)) }
    }

    /// Doubts all that depends on which of the row's claims count and, if that has changed too, on its presence.
    /// `mayGain` is called with those that it could help into the cache.
    func spread(from row: Row, presence: Bool, mayGain: (Row) -> Void = { _ in }) throws {
        relink(row)
        for end in row.entity.ends {
            let isNeeded = region.shape.inverse(of: end)?.isRequired == true
            for link in try region.links(from: row, at: end) {
                let target = try region[link.target]
                if end.isOneToOne { relink(target) } else { add(target) }
                if link.isNested, target.has(.said, link.feed) {
                    claims.append(ClaimID(node: target.id, feed: link.feed))
                }
                if link.isNested || isNeeded { mayGain(target) }
            }
        }
        for (feed, entity) in region.graph.recursingFeeds where entity == row.entity.index {
            for part in try region.graph.parts.ids(feed: feed, parent: region.key(of: row).encoded) {
                for listing in try region.graph.parts.listings(part: part) {
                    claims.append(ClaimID(node: listing.node, feed: feed))
                    mayGain(try region[listing.node])
                }
            }
        }
        guard presence else { return }
        for end in row.entity.incoming {
            for link in try region.links(to: row, at: end) {
                let source = try region[link.source]
                add(source)
                if end.needsTarget { mayGain(source) }
            }
            guard end.keepsDeletedKey, !row.stored.isVisible else { continue }
            let columns = region.shape.entities[end.entity].columns(of: .relationship(end.index))
            for id in try region.graph.rows(end.entity).find(region.key(of: row), in: columns) { add(try region[id]) }
        }
    }
}
