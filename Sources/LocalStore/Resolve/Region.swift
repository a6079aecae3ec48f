import SyncdModel

/// The rows that the layers have asked about, each read once, with their links.
final class Region {
    struct Cache {
        /// By the relationship's index.
        fileprivate var outgoing: [[Link]?] = []
        /// By the place in `EntityShape.incoming`. A row that many name has only its first few read.
        fileprivate var incoming: [(links: [Link], isWhole: Bool)] = []
        fileprivate var columns: [Value]?
        /// Kept, since `Projection` may have deleted the row by the next time that it is asked for.
        fileprivate var key: [Value]?
        /// The references `by` a value that now point here, though the tables have them elsewhere.
        var referrers: [(end: End, link: Link)] = []
    }

    /// Gives one more item at each call, so that a search can stop early.
    typealias Stream<Item> = () throws -> Item?

    private static let firstPage = 16
    /// Once it has this share of all nodes, reading a table of links costs less than asking it about each row.
    private static let largeShare = 64

    let graph: Graph
    let shape: Shape
    /// The rows just read that rest on a `deny`. What is stored of them must not be taken as settled.
    var unsettled: [Row] = []
    /// Where the references through each alias now point, if that has been decided.
    @exclusivity(unchecked) var pointers: [Int: Int] = [:]
    private let rows = NodeMap<Row?>(blank: nil)
    @exclusivity(unchecked) private var rowCount = 0

    private var found: [Int: [[Value]: Row]] = [:]
    @exclusivity(unchecked) private var isStated: [Bool?]

    init(_ graph: Graph) {
        self.graph = graph
        shape = graph.shape
        isStated = Array(repeating: nil, count: shape.ends.count)
    }

    subscript(id: Int) -> Row {
        get throws {
            if let row = rows[id] { return row }
            let node = try graph.nodes.load(id)
            let row = Row(node, entity: shape.entities[node.entity], isNew: graph.journal.isNew(id))
            rows[id] = row
            rowCount += 1
            for index in row.claims.indices where try graph.isOwnParent(node, of: row.claims[index].feed) {
                row.claims[index].flags.insert(.onOwnParent)
            }
            if node.claims.count > 1, row.entity.definition.version != nil { try loadValues(of: row) }
            if !node.state.isDisjoint(with: .restingOnDeny) { unsettled.append(row) }
            return row
        }
    }

    func find(entity: Int, key: [Value]) throws -> Row? {
        guard !key.contains(.null) else { return nil }
        if let row = found[entity]?[key] { return row }
        let row = try key.encoded.withSlice { try graph.find(entity: entity, key: $0) }.map { try self[$0] }
        found[entity, default: [:]][key] = row
        return row
    }

    /// What the entity's table has for a row that is there.
    func storedColumns(of row: Row) throws -> [Value] {
        if let columns = row.cache.columns { return columns }
        let columns = try graph.rows(row.entity.index).load(row.id)
        row.cache.columns = columns
        return columns
    }

    func key(of row: Row) throws -> [Value] {
        if let columns = row.cache.columns { return Array(columns[..<row.entity.keyCount]) }
        let key = try row.cache.key ?? graph.keyValues(of: row.stored)
        row.cache.key = key
        return key
    }

    func loadValues(of row: Row) throws {
        guard row.claims.contains(where: { $0.values == nil }) else { return }
        row.entity.fill(&row.claims, from: try storedColumns(of: row))
    }

    // What the tables have.

    func storedLinks(from row: Row, at end: End) throws -> [Link] {
        if !row.cache.outgoing.isEmpty, let links = row.cache.outgoing[end.index] { return links }
        guard row.claims.contains(where: { $0.given.contains(end.field) }) else { return [] }
        let links = try graph.links(end).from(row.id)
        if row.cache.outgoing.isEmpty {
            row.cache.outgoing = Array(repeating: nil, count: row.entity.definition.relationships.count)
        }
        row.cache.outgoing[end.index] = links
        return links
    }

    /// At least `count` of them, if there are so many.
    func storedLinks(to row: Row, at end: End, count: Int = .max) throws -> [Link] {
        if isStated[end.id] == nil, rowCount > graph.state.nextNode / Self.largeShare {
            isStated[end.id] = try graph.links(end).isStated()
        }
        guard isStated[end.id] != false, let place = row.entity.incoming.firstIndex(where: { $0 === end }) else {
            return []
        }
        if row.cache.incoming.isEmpty {
            row.cache.incoming = Array(repeating: ([], false), count: row.entity.incoming.count)
        }
        let known = row.cache.incoming[place]
        guard !known.isWhole, known.links.count < count else { return known.links }
        let limit = count == .max ? count : max(Self.firstPage, count * 4)
        let links = try graph.links(end).to(row.id, limit: limit)
        row.cache.incoming[place] = (links, links.count < limit)
        return links
    }

    // The same, with each reference `by` a value where it now points.

    func links(from row: Row, at end: End) throws -> [Link] {
        let links = try storedLinks(from: row, at: end)
        return pointers.isEmpty ? links : links.map(pointed)
    }

    func links(to row: Row, at end: End) throws -> [Link] {
        let links = try storedLinks(to: row, at: end)
        guard !pointers.isEmpty else { return links }
        return (links + row.cache.referrers.filter { $0.end === end }.map(\.link)).map(pointed)
            .filter { $0.target == row.id }
    }

    func pointed(_ link: Link) -> Link {
        var link = link
        if let alias = link.alias, let target = pointers[alias] { link.target = target }
        return link
    }

    /// The statements about a row that `counts`. It reads no more of them than it is asked for.
    func stream(to row: Row, at ends: [End], where counts: @escaping (Link, End) throws -> Bool) -> Stream<Link> {
        let cursor = IncomingCursor(self, row: row, ends: ends)
        return { [self] in
            while let (end, stored) = try cursor.next() {
                let link = pointed(stored)
                if link.target == row.id, try counts(link, end) { return link }
            }
            return nil
        }
    }

    /// The claims of the same feed that have this one nested in them, on the rows that `counts`.
    func enclosers(of claim: ClaimID, where counts: @escaping (Row) -> Bool) throws -> Stream<ClaimID> {
        let row = try self[claim.node]
        let next = stream(to: row, at: row.entity.incoming) { [self] link, _ in
            try link.isNested && link.feed == claim.feed && counts(self[link.source])
        }
        return { try next().map { ClaimID(node: $0.source, feed: claim.feed) } }
    }

    /// The claims that are nested in the row's: in one feed's, or in all.
    func nested(in row: Row, feed: Int? = nil) throws -> [ClaimID] {
        var claims: [ClaimID] = []
        for end in row.entity.ends {
            for link in try storedLinks(from: row, at: end) where link.isNested && link.feed == feed ?? link.feed {
                claims.append(ClaimID(node: link.target, feed: link.feed))
            }
        }
        return claims
    }

    /// The rows at the far end of any statement for a relationship, from either side, whether or not it shows.
    func neighbours(of row: Row, at end: End) throws -> [Int] {
        let others = try shape.inverse(of: end).map { try links(to: row, at: $0) } ?? []
        return try links(from: row, at: end).map(\.target) + others.map(\.source)
    }
}
