import SyncdJSONStream
import SyncdModel
import SyncdSQLite

/// Holds on to the store as it is now, in order to tell later which rows have changed.
package final class StoreComparison {
    private static let pageSize = 10_000

    private let path: String
    private let before: Connection
    private let version: Version

    package init(path: String) throws {
        self.path = path
        before = try StoreView.open(path: path)
        try before.execute("BEGIN")
        version = try StoreView(before).header().version
    }

    /// A line of JSON for each row that has changed since. The model must still be the same.
    package func lines() throws -> [UInt8] {
        var lines: [UInt8] = []
        try forEachChange { entity, change, cause in
            let entry = JSONLiteral.members([
                "entity": .string(entity), "op": .string(change.operation.rawValue), "key": change.key,
                "changes": .object(change.changes), "cause": cause.map(JSONLiteral.string),
            ])
            lines += entry.bytes
            lines.append(UInt8(ascii: "\n"))
        }
        return lines
    }

    private func forEachChange(_ body: (String, RowChange, String?) throws -> Void) throws {
        let after = try StoreView.open(path: path)
        try after.execute("BEGIN")
        let layout = Layout(try StoreView(after).model())
        let columns = layout.model.entities.indices.map { RowChange.Columns(of: $0, in: layout.model) }
        let selects = columns.enumerated().map { entity, columns -> (byID: String, byKey: String) in
            let select = "SELECT \(layout.names(columns.all).joined(separator: ",")) FROM \(layout.table(entity)) WHERE"
            let key = layout.names(columns.key).joined(separator: ",")
            return ("\(select) rowid = ?", "\(select) (\(key)) = (\(placeholders(columns.key.count)))")
        }
        var page = ChangePage(changes: [], version: version, hasMore: true)
        while page.hasMore {
            guard
                let next = try StoreView(after).changes(
                    since: page.version, entities: nil, limit: Self.pageSize, layout: layout)
            else { throw Failure(.store, "the changes of the refresh are no longer known") }
            page = next
            for change in page.changes {
                let entity = change.entity
                var (new, key, cause): ([Value]?, [Value], String?) = (nil, [], nil)
                switch change.operation {
                case .upsert(let rowid):
                    new = try Self.row(after.cached(selects[entity].byID), with: [.integer(rowid)])
                    key = Array(new?.prefix(columns[entity].key.count) ?? [])
                case .delete(let former, let reason):
                    (key, cause) = (former, reason)
                }
                let old = try Self.row(before.cached(selects[entity].byKey), with: key)
                guard let found = RowChange(from: old, to: new, columns: columns[entity]) else { continue }
                try body(layout.model.entities[entity].name, found, cause)
            }
        }
    }

    private static func row(_ select: Statement, with values: [Value]) throws -> [Value]? {
        for (place, value) in values.enumerated() { select.bind(place + 1, stored: value) }
        return try select.first { row in (0..<row.columnCount).map { Value(row.value($0)) } }
    }
}
