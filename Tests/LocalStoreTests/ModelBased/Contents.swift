import SyncdLocalStore
import SyncdModel
import SyncdSQLite
import Testing

/// A row's attributes and the rows that each of its relationships leads to.
struct Row: Equatable, CustomStringConvertible {
    var attributes: [Int: Value]
    var links: [[Int]]

    var description: String { "\(Slot.given.compactMap { attributes[$0]?.short }.joined(separator: ",")) \(links)" }
}

typealias Contents = [Key: Row]

extension Contents {
    init(_ cache: Cache) {
        self = Dictionary(
            uniqueKeysWithValues: cache.present.map { key in
                let links = cache.facts.relationships(key).indices.map { cache.related(key, $0).map(\.id) }
                let values = Slot.given.map { ($0, cache.value(key, $0)) }
                return (key, Row(attributes: .init(uniqueKeysWithValues: values), links: links))
            })
    }

    /// As an outside reader finds it, through the columns and the views.
    init(_ connection: Connection, layout: Layout) throws {
        self = [:]
        let model = layout.model
        let keys = try model.entities.indices.map { try connection.keys(of: $0, in: model) }
        func key(_ entity: Int, _ rowid: Int64) throws -> Key { try #require(keys[entity][rowid]) }
        func columns(_ alias: String, _ entity: Int) -> [String] {
            model.keyColumns(of: entity).map { "\(alias).\($0.name)" }
        }
        for (index, entity) in model.entities.enumerated() {
            let names = Slot.given.map { entity.attributes[$0].name }.joined(separator: ",")
            let rows = try connection.cached("SELECT rowid, \(names) FROM \(entity.name)")
            while try rows.nextRow() {
                self[try key(index, rows.integer(0))] = Row(
                    attributes: .init(uniqueKeysWithValues: Slot.given.map { ($0, .init(rows.value($0))) }),
                    links: entity.relationships.map { _ in [] })
            }
            for (place, relationship) in entity.relationships.enumerated() {
                let far = columns("c", relationship.target)
                let condition =
                    switch layout.join(index, place) {
                    case .columns(let parent, let child):
                        zip(parent, child).map { "p.\($0) = c.\($1)" }.joined(separator: " AND ")
                    case .links:
                        "(\((columns("p", index) + far).joined(separator: ","))) "
                            + "IN (SELECT * FROM \(entity.name)_\(relationship.name))"
                    }
                let order =
                    relationship.isOrdered ? layout.position(index, place, parent: "p.rowid", child: "c.rowid") : "NULL"
                let pairs = try connection.cached(
                    """
                    SELECT p.rowid, c.rowid FROM \(entity.name) p, \(layout.table(relationship.target)) c
                    WHERE \(condition) ORDER BY \(order) NULLS LAST, \(far.joined(separator: ","))
                    """)
                while try pairs.nextRow() {
                    let other = try key(relationship.target, pairs.integer(1))
                    self[try key(index, pairs.integer(0))]?.links[place].append(other.id)
                }
            }
        }
    }

    /// The rows that differ, as text.
    func differences(from other: Contents) -> [String] {
        Set(keys).union(other.keys).sorted().filter { self[$0] != other[$0] }.map {
            "\($0) is \(self[$0]?.description ?? "absent"), not \(other[$0]?.description ?? "absent")"
        }
    }

    func hasRequiredLinks(in model: Model) -> Bool {
        allSatisfy { key, row in
            zip(model.entities[key.entity].relationships, row.links).allSatisfy { !$0.isRequired || !$1.isEmpty }
        }
    }

    func sidesAgree(in model: Model) -> Bool {
        allSatisfy { key, row in
            zip(model.entities[key.entity].relationships, row.links).allSatisfy { relationship, ids in
                guard let inverse = relationship.inverse else { return true }
                return ids.allSatisfy {
                    self[Key(entity: relationship.target, id: $0)]?.links[inverse].contains(key.id) == true
                }
            }
        }
    }
}

extension Connection {
    /// By rowid.
    func keys(of entity: Int, in model: Model) throws -> [Int64: Key] {
        let names = model.keyColumns(of: entity).map(\.name)
        let rows = try cached("SELECT rowid, \(names.joined(separator: ",")) FROM \(model.entities[entity].name)")
        var keys: [Int64: Key] = [:]
        while try rows.nextRow() {
            keys[rows.integer(0)] = model.key(of: entity, values: names.indices.map { Value(rows.value($0 + 1)) })
        }
        return keys
    }
}
