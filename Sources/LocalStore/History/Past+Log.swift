import SyncdModel
import SyncdSQLite

extension Past {
    /// Gives what happened to an entity's rows, or to the one with `key`, by time and then by key.
    package func log(
        of entity: Int, key: [Value]?, since: Int64?, runner: QueryRunner, _ tell: (RowChange) throws -> Void
    ) throws {
        try checkHasHistory(entity)
        // Behind the horizon a version may have lost the one before it, and would pass for an insert.
        let before = try max(spans.horizon(of: entity, now: now) ?? .min, since.map { $0 - 1 } ?? .min)
        let bounds: [Value] = [
            .integer(Int64(try lastVersion(of: entity, at: before))), Value(Timestamp.format(before)),
        ]
        let events = try runner.lease(eventsSQL(of: entity, isOfOneRow: key != nil), bounds + (key ?? []))

        let columns = RowChange.Columns(of: entity, in: schema.model)
        let list = layout.names(columns.all).joined(separator: ",")
        let select = try connection.cached("SELECT \(list) FROM \(layout.history(entity).versions) WHERE _version = ?")
        func values(of version: Int?) throws -> [Value]? {
            try version.flatMap {
                try select.with($0).first { row in (0..<row.columnCount).map { Value(row.value($0)) } }
            }
        }
        while try runner.step(events) {
            let (old, new) = (try values(of: events.optionalInt(1)), try values(of: events.optionalInt(2)))
            if let change = RowChange(from: old, to: new, columns: columns, at: events.bytes(0).string) {
                try tell(change)
            }
        }
    }

    /// The time, the version that ended then and the one that began, for the versions after `?1` and the ends after
    /// `?2`. One row's key starts at `?3`.
    private func eventsSQL(of entity: Int, isOfOneRow: Bool) -> String {
        let names = layout.history(entity)
        let key = names.keyColumns.map { "h.\($0)" }.joined(separator: ",")
        let isWanted = isOfOneRow ? "\(names.key(of: "h")) = \(names.keyParameters(from: 3))" : "1"
        let tables = ["\(names.versions) AS h", "\(names.ends) AS x"]
        let ended = (isOfOneRow ? tables : tables.reversed()).joined(separator: " CROSS JOIN ")
        let previous = names.lastVersion(of: names.key(of: "h"), where: "v._version < h._version")
        let order = names.keyColumns.indices.map { ",\($0 + 4)" }.joined()
        return """
            SELECT h._from, (SELECT x._version FROM \(names.ends) AS x WHERE x._version = \(previous) AND +x._to = h._from),
                h._version, \(key)
            FROM \(names.versions) AS h WHERE h._version > ?1 AND \(isWanted)
            UNION ALL
            SELECT x._to, h._version, NULL, \(key) FROM \(ended)
            WHERE x._version = h._version AND x._to > ?2 AND \(isWanted) AND x._to IS NOT (
                SELECT v._from FROM \(names.versions) AS v
                WHERE \(names.key(of: "v")) = \(names.key(of: "h")) AND v._version > h._version
                ORDER BY v._version LIMIT 1)
            ORDER BY 1\(order)
            """
    }
}
