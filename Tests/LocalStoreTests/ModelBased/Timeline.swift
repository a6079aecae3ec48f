import SyncdModel
import SyncdSQLite

@testable import SyncdLocalStore

/// What the cache held after each transaction, to compare with what its history says of those times.
struct Timeline {
    /// By entity, since unrelated ones have times of their own.
    private var moments: [Int: [(time: Int64, rows: Contents)]] = [:]

    mutating func note(_ contents: Contents, of subject: Subject) throws {
        let model = subject.design.model
        let spans = try HistorySpans(subject.reader, entityIDs: Catalog.entityIDs(in: subject.reader), model: model)
        for entity in model.entities.indices where model.entities[entity].history != nil {
            let rows = contents.filter { $0.key.entity == entity }
            // Without a version there is no time to ask about, which is right only while there has been no row.
            guard let time = try spans.latest(around: [entity]) ?? (rows.isEmpty ? nil : 0) else { continue }
            if let last = moments[entity]?.last, last.time == time, last.rows == rows { continue }
            moments[entity, default: []].append((time, rows))
        }
    }

    /// The rows that a query of the past gives wrongly, as text.
    func differences(in subject: Subject) throws -> [String] {
        let pool = ReadPool(path: subject.store.path)
        return try moments.sorted { $0.key < $1.key }.flatMap { entity, moments in
            try moments.flatMap { time, rows in
                // A relationship that a migration has added since had no links then.
                let count = subject.design.model.entities[entity].relationships.count
                let expected = rows.mapValues { row in
                    Row(
                        attributes: row.attributes, links: row.links + repeatElement([], count: count - row.links.count)
                    )
                }
                let found = try pool.read { try Self.rows(of: entity, at: time, in: $0) }
                return found.differences(from: expected).map { "at \(time), \($0)" }
            }
        }
    }

    private static func rows(of entity: Int, at time: Int64, in snapshot: Snapshot) throws -> Contents {
        let (schema, model) = (snapshot.schema, snapshot.schema.model)
        func selecting(_ attributes: [Int], of entity: Int) -> Query {
            let table = schema.tables[entity]
            var query = Query(entity: entity)
            query.outputs = (table.key + attributes).map { Output("", .value(.column(table.columns[$0], via: []))) }
            return query
        }
        func key(of entity: Int, in rows: Rows) -> Key {
            model.key(of: entity, values: schema.tables[entity].key.indices.map { Value(rows.value($0)) })
        }
        let relationships = model.entities[entity].relationships
        var query = selecting(Array(Slot.given), of: entity)
        let (firstAttribute, firstEmbed) = (schema.tables[entity].key.count, query.outputs.count)
        for (index, relationship) in relationships.enumerated() {
            query.embeds.append(Embed(name: "", relationship: index, query: selecting([], of: relationship.target)))
            query.outputs.append(Output("", .embed(index, via: [], isToMany: relationship.isToMany)))
        }
        let rows = try snapshot.runner.rows(of: query, in: Past(in: snapshot, now: time).schema(for: query, at: time))
        var contents: Contents = [:]
        while try rows.next() {
            var row = Row(attributes: [:], links: relationships.map { _ in [] })
            for (place, slot) in Slot.given.enumerated() {
                row.attributes[slot] = Value(rows.value(firstAttribute + place))
            }
            for (index, relationship) in relationships.enumerated() {
                guard let related = try rows.embedded(firstEmbed + index) else { continue }
                while try related.next() { row.links[index].append(key(of: relationship.target, in: related).id) }
            }
            guard contents.updateValue(row, forKey: key(of: entity, in: rows)) == nil else {
                throw Failure(.store, "two versions of \(key(of: entity, in: rows)) hold at \(time)")
            }
        }
        return contents
    }
}
