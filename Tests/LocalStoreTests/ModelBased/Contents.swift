import LocalStore
import Model
import SQLite

/// A row's attributes and the rows that each of its relationships leads to.
struct Row: Equatable, CustomStringConvertible {
    var attributes: [Value]
    var links: [[Int]]

    var description: String { "\(attributes.map(\.short).joined(separator: ",")) \(links)" }
}

typealias Contents = [Key: Row]

extension Contents {
    init(_ view: Reference.View) {
        self = Dictionary(
            uniqueKeysWithValues: view.present.map { key in
                let links = view.model.entities[key.entity].relationships.indices.map {
                    view.related(key, $0).map(\.id)
                }
                return (key, Row(attributes: [1, 2].map { view.value(key, $0) }, links: links))
            })
    }

    /// As an outside reader finds it, through the columns and the views.
    init(_ connection: Connection, layout: Layout) throws {
        self = [:]
        for (index, entity) in layout.model.entities.enumerated() {
            let rows = try connection.cached("SELECT id, a1, a2 FROM \(entity.name)")
            while try rows.nextRow() {
                self[Key(entity: index, id: rows.int(0))] = Row(
                    attributes: [1, 2].map { .init(rows.value($0)) }, links: entity.relationships.map { _ in [] })
            }
            for (place, relationship) in entity.relationships.enumerated() {
                let condition =
                    switch layout.join(index, place) {
                    case .columns(let parent, let child): "p.\(parent[0]) = c.\(child[0])"
                    case .links: "(p.id, c.id) IN (SELECT * FROM \(entity.name)_\(relationship.name))"
                    }
                let order =
                    relationship.isOrdered ? layout.position(index, place, parent: "p.rowid", child: "c.rowid") : "NULL"
                let pairs = try connection.cached(
                    "SELECT p.id, c.id FROM \(entity.name) p, e\(relationship.target) c WHERE \(condition) ORDER BY \(order) NULLS LAST, c.id"
                )
                while try pairs.nextRow() {
                    self[Key(entity: index, id: pairs.int(0))]?.links[place].append(pairs.int(1))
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
