import SyncdJSONStream
import SyncdModel

/// What happened to one row: a line of `syncd log`.
package struct RowChange: Sendable, Equatable {
    package enum Operation: String, Sendable { case insert, update, delete }

    /// The columns that a change is told in.
    package struct Columns: Sendable {
        package let key: [Column]
        package let tracked: [Column]

        package init(of entity: Int, in model: Model) {
            key = model.keyColumns(of: entity)
            tracked = model.trackedColumns(of: entity)
        }

        package var all: [Column] { key + tracked }
    }

    /// A timestamp.
    package var at: String?
    package let operation: Operation
    /// An object of the key's columns.
    package let key: JSONLiteral
    /// For each column that changed, a list of its former value and its new one.
    package let changes: [JSONLiteral.Member]

    /// A row has a value for each of `columns.all`, and is nil while it is absent. Nil if the two are the same.
    package init?(from before: [Value]?, to after: [Value]?, columns: Columns, at: String? = nil) {
        guard let row = after ?? before, before != after else { return nil }
        self.at = at
        operation = before == nil ? .insert : after == nil ? .delete : .update
        key = .row(row, in: columns.key)
        changes = zip(columns.tracked, columns.key.count...).compactMap { column, place in
            let values: [Value] = [before?[place] ?? .null, after?[place] ?? .null]
            guard values[0] != values[1] else { return nil }
            return JSONLiteral.Member(name: column.name, value: .array(values.map(column.attribute.literal(for:))))
        }
    }

    package var json: JSONLiteral {
        .members([
            "at": at.map { .string($0) }, "op": .string(operation.rawValue), "key": key, "changes": .object(changes),
        ])
    }
}

extension JSONLiteral {
    /// An object of these columns, as they are served. Values past those are passed over.
    package static func row(_ values: [Value], in columns: [Column]) -> JSONLiteral {
        .object(zip(columns, values).map { Member(name: $0.name, value: $0.attribute.literal(for: $1)) })
    }
}
