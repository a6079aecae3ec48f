import SyncdJSONStream
import SyncdModel
import SyncdSQLite

/// Tells how the lists of one relationship differ between two snapshots, where no column shows it.
struct LinkComparison {
    private struct Item {
        let key: [Value]
        /// Whether the row's own record says so, and not only the other side's.
        let isStated: Bool
    }

    let name: String
    private let end: End
    private let columns: [Column]
    private let sql: String

    /// Nil if the to-one columns of the rows say all there is.
    init?(of end: End, layout: Layout) {
        guard end.isPairwise || end.isOrdered else { return nil }
        (name, self.end, columns) = (end.name, end, layout.model.keyColumns(of: end.target))
        let (links, key) = (end.links, layout.names(columns).map { "c.\($0)" }.joined(separator: ","))
        let isStated = "l.origin & 1 = \(links.side)"
        sql = """
            SELECT max(\(isStated)), \(key)
            FROM \(links.table) AS l CROSS JOIN \(layout.table(end.target)) AS c ON c.rowid = l.\(links.child)
            WHERE l.\(links.parent) = ? AND \(links.isShown("l")) GROUP BY l.\(links.child)
            ORDER BY min(iif(\(isStated), l.origin << 32 | l.position, NULL)) NULLS LAST, \(key)
            """
    }

    /// For one row, given by its node in each snapshot that has it. Nil if its list reads the same.
    func change(from old: Int?, in before: Connection, to new: Int?, in after: Connection) throws -> JSONLiteral? {
        let (former, latter) = (try items(of: old, in: before), try items(of: new, in: after))
        let kept = Set(former.map(\.key)).intersection(latter.map(\.key))
        func others(in items: [Item]) -> [JSONLiteral] {
            items.filter { end.isPairwise && $0.isStated && !kept.contains($0.key) }.map { .row($0.key, in: columns) }
        }
        let (added, removed) = (others(in: latter), others(in: former))
        let isReordered =
            end.isOrdered && former.map(\.key).filter(kept.contains) != latter.map(\.key).filter(kept.contains)
        guard isReordered || !added.isEmpty || !removed.isEmpty else { return nil }
        return .members(["added": .array(added), "removed": .array(removed), "reordered": .boolean(isReordered)])
    }

    private func items(of node: Int?, in connection: Connection) throws -> [Item] {
        guard let node else { return [] }
        return try connection.cached(sql).with(node).map { row in
            Item(key: (1..<row.columnCount).map { Value(row.value($0)) }, isStated: row.int(0) == 1)
        }
    }
}
