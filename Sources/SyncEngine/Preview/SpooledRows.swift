import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// Shows an entity's listed records as the rows that they would make.
struct SpooledRows {
    let entity: Int
    let model: Model

    func first(_ limit: Int, in spool: Spool, of columns: [Column]) throws -> [JSONLiteral] {
        var reader = SpoolReader(spool)
        var (rows, offset) = ([JSONLiteral](), 0)
        while offset < reader.end, rows.count < limit {
            let record = try reader.record(at: offset)
            offset = record.end
            guard record.depth == 0, record.kind == .record, record.entity == entity else { continue }
            var given = fields(key: record.key, body: record.body)
            let members = columns.map { column in
                let fallback = if case .attribute = column.field { column.attribute.defaultValue } else { Value.null }
                let value = given[column.field]?.popFirst() ?? fallback
                return JSONLiteral.Member(name: column.name, value: column.attribute.literal(for: value))
            }
            rows.append(.object(members))
        }
        return rows
    }

    /// A value for each column of each field that the record gives.
    private func fields(key: ByteSlice, body: ByteSlice) -> [Field: ArraySlice<Value>] {
        let attributes = model.entities[entity].attributes.count
        var fields: [Field: ArraySlice<Value>] = [:]
        var reader = ByteReader(body)
        while !reader.isAtEnd {
            let number = reader.count()
            if number < attributes {
                fields[.attribute(number)] = [Value(reader.value())]
                continue
            }
            // Only the store knows which row has a `unique` value.
            while let (kind, target) = reader.link() {
                if kind != .unique { fields[.relationship(number - attributes)] = values(in: target) }
            }
        }
        var rest = values(in: key)
        for field in model.entities[entity].key {
            let count = model.columns(of: field, in: entity).count
            (fields[field], rest) = (rest.prefix(count), rest.dropFirst(count))
        }
        return fields
    }

    private func values(in bytes: ByteSlice) -> ArraySlice<Value> {
        var (reader, values) = (ByteReader(bytes), ArraySlice<Value>())
        while !reader.isAtEnd { values.append(Value(reader.value())) }
        return values
    }
}
