import SyncdModel
import SyncdSQLite

/// Writes the versions of a relationship's links: each pair of present rows that shows, with its place in the lists
/// that are `ordered`. Side 0 is column `a`, and side 1 column `b`.
struct LinkHistory {
    private struct Pair: Hashable {
        let a: Int
        let b: Int
    }

    private typealias Places = [Int?]

    private static let columns = ["a", "b"]

    private let connection: Connection
    private let end: End
    private let catalog: Catalog
    private let table: String
    /// By side.
    private let isOrdered: [Bool]

    /// `end` is that of side 0.
    init(_ connection: Connection, of end: End, in catalog: Catalog) {
        self.connection = connection
        self.end = end
        self.catalog = catalog
        table = catalog.shape.layout.linkHistory(end.entity, end.index)
        isOrdered = [end.isOrdered, !end.isMirrored && catalog.shape.inverse(of: end)?.isOrdered == true]
    }

    func isEmpty() throws -> Bool { try !connection.cached("SELECT 1 FROM \(table)").hasRow() }

    /// Fills an empty history. Gives whether there was a link.
    func beginAll(at time: Int64) throws -> Bool {
        let dropped = catalog.shape.linkVersionIndexes(of: end)
        for index in dropped { try connection.execute(index.drop) }
        var filter = ""
        for (column, entity) in zip(Self.columns, [end.entity, end.target]) {
            let absent = "SELECT id FROM _nodes WHERE entity = \(catalog.entityIDs[entity]) AND key IS NOT NULL"
            if try connection.cached(absent).hasRow() { filter += " AND +\(column) NOT IN (\(absent))" }
        }
        // In this order a pair's first place on each side is its least, and grouping would take half as long again.
        let sql = """
            INSERT OR FAIL INTO \(table) (a, b, place_a, place_b, _from)
            SELECT a, b, \(places.joined(separator: ", ")), ? \(shownLinks)\(filter) ORDER BY a, b, origin
            ON CONFLICT DO UPDATE
            SET place_a = coalesce(place_a, excluded.place_a), place_b = coalesce(place_b, excluded.place_b)
            """
        try connection.cached(sql).with(Int(time)).run()
        let hasWritten = connection.changes > 0
        try connection.make(dropped)
        return hasWritten
    }

    /// Brings the links of these nodes, given by side, up to date. Gives whether a version began or ended.
    func revise(around nodes: [[Int]], at time: Int64) throws -> Bool {
        var (waiting, revised) = (nodes, [Set<Int>(), Set<Int>()])
        var hasWritten = false
        let ending = try connection.cached("UPDATE \(table) SET _to = ?3 WHERE a = ?1 AND b = ?2 AND +_to IS NULL")
        let beginning = try connection.cached(
            "INSERT INTO \(table) (a, b, _from, place_a, place_b) VALUES (?, ?, ?, ?, ?)")
        while let side = waiting.firstIndex(where: { !$0.isEmpty }) {
            let (selectShown, selectKept) = try selections(by: side)
            while let node = waiting[side].popLast() {
                guard revised[side].insert(node).inserted else { continue }
                let (shown, kept) = (try pairs(selectShown.with(node)), try pairs(selectKept.with(node)))
                let ended = kept.filter { shown[$0.key] != $0.value }
                let begun = shown.filter { kept[$0.key] != $0.value }
                for pair in ended.keys { try ending.with(pair.a, pair.b, Int(time)).run() }
                for (pair, places) in begun {
                    try beginning.with(pair.a, pair.b, Int(time), places[0], places[1]).run()
                }
                hasWritten = hasWritten || !ended.isEmpty || !begun.isEmpty
                // Places can shift while the order stays, so those of one list must all be from one moment.
                guard isOrdered[1 - side] else { continue }
                waiting[1 - side] += [ended.keys, begun.keys].joined().map { side == 0 ? $0.b : $0.a }
            }
        }
        return hasWritten
    }

    /// How many versions ended within the range.
    func count(endedIn range: Range<Int64>) throws -> Int {
        try connection.cached("SELECT count(*) FROM \(table) WHERE _to >= ? AND _to < ?")
            .with(Int(range.lowerBound), Int(range.upperBound)).first { $0.int(0) } ?? 0
    }

    /// Removes the versions that ended before `cutoff`, and gives when the last of them did.
    func prune(before cutoff: Int64) throws -> Int64? {
        let old = "FROM \(table) WHERE _to < ?"
        let last = try connection.cached("SELECT _to \(old) ORDER BY _to DESC").with(Int(cutoff)).first {
            $0.integer(0)
        }
        if last != nil { try connection.cached("DELETE \(old)").with(Int(cutoff)).run() }
        return last
    }

    /// By side, where one statement puts its pair. They sort as `Layout.position` does.
    private var places: [String] {
        isOrdered.enumerated().map { side, isOrdered in
            isOrdered ? "iif(origin & 1 = \(side), origin << 32 | position, NULL)" : "NULL"
        }
    }

    private var shownLinks: String { "FROM \(end.links.table) AS l WHERE \(end.links.isShown("l"))" }

    /// For the node `?1`, the pairs that show now and those that have a current version.
    private func selections(by side: Int) throws -> (shown: Statement, kept: Statement) {
        let (own, other) = (Self.columns[side], Self.columns[1 - side])
        func isPresent(_ node: String) -> String { "EXISTS (SELECT 1 FROM _nodes WHERE id = \(node) AND key IS NULL)" }
        let shown = """
            SELECT a, b, min(\(places[0])), min(\(places[1])) \(shownLinks)
            AND \(own) = ?1 AND \(isPresent("?1")) AND \(isPresent("l." + other)) GROUP BY \(own), \(other)
            """
        let kept = "SELECT a, b, place_a, place_b FROM \(table) WHERE \(own) = ?1 AND +_to IS NULL"
        return (try connection.cached(shown), try connection.cached(kept))
    }

    private func pairs(_ statement: Statement) throws -> [Pair: Places] {
        var pairs: [Pair: Places] = [:]
        while try statement.nextRow() {
            pairs[Pair(a: statement.int(0), b: statement.int(1))] = [
                statement.optionalInt(2), statement.optionalInt(3),
            ]
        }
        return pairs
    }
}
