import SyncdModel

/// Drops the indexes that a large change would rewrite entry by entry, where it costs less to sort them afresh.
/// The caller makes them again.
struct CostlyIndexes {
    /// So many changed records show what the rest will be like.
    static let sampleSize = 1000
    /// Moving one entry of an index takes about as long as sorting this many.
    private static let sortedPerMove = 4
    /// The same for the index of changes, whose entries move in order.
    private static let sortedPerLoggedRow = 2

    let graph: Graph

    /// The rows updated so far came from `done` records, and `remaining` more are to come.
    func drop(after done: Int, remaining: Int) throws -> [Definition] {
        func expected(_ soFar: Int) -> Int { soFar * remaining / done }
        var dropped = try dropChangeIndex(logging: expected(graph.journal.counts.reduce(0) { $0 + $1.updated }))
        for entity in graph.shape.entities {
            let table = graph.rows(entity.index)
            for (index, definition) in zip(
                graph.shape.layout.indexes(of: entity.index), graph.shape.indexes(of: entity))
            {
                let moved = zip(entity.columns, table.updateCounts).filter { column, _ in
                    index.columns.contains { $0.name == column.name }
                }
                let limit = expected(moved.map(\.1).max() ?? 0) * Self.sortedPerMove
                guard try graph.alwaysLoadsInBulk || table.count(upTo: limit) < limit else { continue }
                try graph.connection.execute(definition.drop)
                dropped.append(definition)
            }
        }
        return dropped
    }

    /// For a step that is about to log a change of so many rows.
    func dropChangeIndex(logging count: Int) throws -> [Definition] {
        guard
            graph.alwaysLoadsInBulk
                || count >= Self.sampleSize && count * Self.sortedPerLoggedRow > graph.state.nextNode
        else { return [] }
        try graph.connection.execute(NodeTable.changeIndex.drop)
        return [NodeTable.changeIndex]
    }
}
