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
        let after = try StoreView.open(path: path)
        try after.execute("BEGIN")
        let shape = Shape(Layout(try StoreView(after).model()))
        let entities = shape.entities.map { EntityComparison(of: $0, layout: shape.layout) }
        var lines: [UInt8] = []
        var page = ChangePage(changes: [], version: version, hasMore: true)
        while page.hasMore {
            guard
                let next = try StoreView(after).changes(
                    since: page.version, entities: nil, limit: Self.pageSize, layout: shape.layout)
            else { throw Failure(.store, "the changes of the refresh are no longer known") }
            page = next
            for change in page.changes {
                guard let entry = try entities[change.entity].entry(for: change.operation, from: before, to: after)
                else { continue }
                lines += entry.bytes
                lines.append(UInt8(ascii: "\n"))
            }
        }
        return lines
    }
}

private struct EntityComparison {
    private typealias Row = (node: Int, values: [Value])

    private let name: String
    private let columns: RowChange.Columns
    private let lists: [LinkComparison]
    private let selectByNode: String
    private let selectByKey: String

    init(of entity: EntityShape, layout: Layout) {
        (name, columns) = (entity.name, RowChange.Columns(of: entity.index, in: layout.model))
        lists = entity.ends.compactMap { LinkComparison(of: $0, layout: layout) }
        let (all, key) = (layout.names(columns.all), layout.names(columns.key))
        let select = "SELECT rowid, \(all.joined(separator: ",")) FROM \(layout.table(entity.index)) WHERE"
        selectByNode = "\(select) rowid = ?"
        selectByKey = "\(select) (\(key.joined(separator: ","))) = (\(placeholders(key.count)))"
    }

    /// Nil if the row reads the same.
    func entry(for operation: ChangePage.Change.Operation, from before: Connection, to after: Connection) throws
        -> JSONLiteral?
    {
        var (new, key, cause): (Row?, [Value], String?) = (nil, [], nil)
        switch operation {
        case .upsert(let rowid):
            new = try Self.row(after.cached(selectByNode), with: [.integer(rowid)])
            key = Array(new?.values.prefix(columns.key.count) ?? [])
        case .delete(let former, let reason):
            (key, cause) = (former, reason)
        }
        let old = try Self.row(before.cached(selectByKey), with: key)
        let change = RowChange(from: old?.values, to: new?.values, columns: columns)
        let links = try lists.compactMap { list in
            try list.change(from: old?.node, in: before, to: new?.node, in: after).map {
                JSONLiteral.Member(name: list.name, value: $0)
            }
        }
        guard change != nil || !links.isEmpty else { return nil }
        return .members([
            "entity": .string(name), "op": .string((change?.operation ?? .update).rawValue),
            "key": .row(key, in: columns.key), "changes": .object(change?.changes ?? []),
            "links": links.isEmpty ? nil : .object(links), "cause": cause.map(JSONLiteral.string),
        ])
    }

    private static func row(_ select: Statement, with values: [Value]) throws -> Row? {
        for (place, value) in values.enumerated() { select.bind(place + 1, stored: value) }
        return try select.first { row in (row.int(0), (1..<row.columnCount).map { Value(row.value($0)) }) }
    }
}
