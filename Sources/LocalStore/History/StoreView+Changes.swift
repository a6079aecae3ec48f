import SyncdModel
import SyncdSQLite

extension StoreView {
    /// The changes after `since`, or nil if it is from another store or older than the history.
    /// A `since` of nil replays the whole cache.
    package func changes(since: Version?, entities: Set<Int>?, limit: Int, layout: Layout) throws -> ChangePage? {
        let state = try StoreState(connection)
        let latest = Version(store: state.identity, number: state.version)
        let since = since ?? Version(store: state.identity, number: 0, floor: state.version)
        guard since.store == latest.store, since.floor >= state.horizon, max(since.number, since.floor) <= state.version
        else { return nil }
        var page = ChangePage(changes: [], version: latest, hasMore: false)
        guard since != latest else { return page }

        let ids = try Catalog.entityIDs(in: connection)
        let wanted = Dictionary(uniqueKeysWithValues: zip(ids, ids.indices).filter { entities?.contains($0.1) ?? true })
        // Two ranges, because SQLite would seek by `changed` alone for a comparison of pairs.
        let select = "SELECT id, entity, changed, key, state FROM _nodes INDEXED BY _nodes_by_change WHERE"
        let rest = try connection.cached("\(select) changed = ? AND id > ? ORDER BY id").with(since.number, since.node)
        let later = try connection.cached("\(select) changed > ? ORDER BY changed, id").with(since.number)
        let times = try connection.cached(
            "SELECT \(connection.isUpgraded() ? "coalesce(at, moment)" : "moment") FROM _versions WHERE version = ?")
        var made: (number: Int, time: Int64?)?
        for rows in since.node == 0 ? [later] : [rest, later] {
            defer { rows.reset() }
            while try rows.nextRow() {
                let (id, number, isGone) = (rows.int(0), rows.int(2), !rows.isNull(3))
                guard let entity = wanted[rows.int(1)], !isGone || number > since.floor else { continue }
                guard page.changes.count < limit else {
                    (page.version, page.hasMore) = (page.changes.last?.version ?? since, true)
                    return page
                }
                if made?.number != number { made = (number, try times.with(number).first { $0.integer(0) }) }
                let cause = NodeTable.cause(inState: rows.int(4)) ?? .unlisted
                page.changes.append(
                    ChangePage.Change(
                        entity: entity,
                        operation: isGone
                            ? .delete(key: [Value](encoded: rows.bytes(3)), cause: cause.name)
                            : .upsert(rowid: Int64(id)),
                        time: made?.time,
                        version: Version(
                            store: state.identity, number: number, node: id, floor: max(since.floor, number - 1))))
            }
        }
        if let last = page.changes.indices.last { page.changes[last].version = latest }
        return page
    }
}
