import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdTestSupport

@testable import SyncdQueryServer

/// A row as a feed would send it. A link is the key of its target.
struct Record: Sendable {
    let entity: Int
    var values: [String: JSONLiteral]
    var links: [String: [JSONLiteral]] = [:]
}

/// A real store of films, with the routes that read it.
final class Library: Sendable {
    static let (studio, film, character, scene) = (0, 1, 2, 3)

    let directory: TemporaryDirectory
    let store: Store
    let service: ReadService

    init(_ records: [Record], options: ReadService.Options = .daemon, freshen: ReadService.Freshen? = nil) throws {
        directory = try TemporaryDirectory()
        store = try Store(path: directory.path + "/cache.db")
        service = ReadService(storePath: store.path, options: options, freshen: freshen)
        try adopt(Self.model)
        try refresh(records)
    }

    static let model: Model = {
        func attributes(_ types: KeyValuePairs<String, AttributeType>) -> [Attribute] {
            types.map { Attribute(name: $0, type: $1) }
        }
        var cast = Relationship(name: "cast", target: character, isToMany: true)
        cast.derivedPath = [0, 1]
        let studios = Entity(
            name: "studio", key: [.attribute(0)], attributes: attributes(["id": .integer, "name": .text]),
            relationships: [Relationship(name: "films", target: film, isToMany: true, inverse: 0), cast])

        var characters = Relationship(name: "characters", target: character, isToMany: true, inverse: 0)
        characters.isOrdered = true
        var films = Entity(
            name: "film", key: [.attribute(0)],
            attributes: attributes([
                "id": .integer, "title": .text, "year": .integer, "score": .real, "sequel": .boolean,
                "added": .timestamp, "extra": .json, "rating": .enumeration, "order": .integer,
            ]),
            relationships: [
                Relationship(name: "studio", target: studio, isToMany: false, inverse: 0), characters,
                Relationship(name: "scenes", target: scene, isToMany: true, inverse: 0),
            ])
        films.attributes[7].values = ["G", "PG"]
        (films.indexes, films.search) = ([[.attribute(2)], [.attribute(1)]], [1])

        let people = Entity(
            name: "character", key: [.attribute(0)], attributes: attributes(["name": .text, "age": .integer]),
            relationships: [Relationship(name: "films", target: film, isToMany: true, inverse: 1)])

        var maker = Relationship(name: "maker", target: studio, isToMany: false)
        maker.derivedPath = [0, 0]
        let scenes = Entity(
            name: "scene", key: [.relationship(0), .attribute(0)],
            attributes: attributes(["number": .integer, "minutes": .integer]),
            relationships: [
                Relationship(name: "film", target: film, isToMany: false, inverse: 2), maker,
                Relationship(name: "hero", target: character, isToMany: false),
                Relationship(name: "villain", target: character, isToMany: false),
            ])
        return Model(entities: [studios, films, people, scenes])
    }()

    func adopt(_ model: Model) throws {
        var feed = FeedPolicy(name: "all")
        feed.entities = Set(model.entities.indices)
        try store.adopt(Store.Setup(model: model, feeds: [feed]))
        service.storeDidCommit()
    }

    func refresh(_ records: [Record], at moment: Int64 = WallClock.now) throws {
        let spool = Spool(directory: directory.path)
        spool.beginPage()
        for record in records { try Self.append(record, to: spool) }
        spool.endPart(Part(coverage: .complete))
        _ = try store.merge(spool, basis: store.basis(for: "all"), now: moment, force: true)
        service.storeDidCommit()
    }

    private static func append(_ record: Record, to spool: Spool) throws {
        let entity = model.entities[record.entity]
        var key = ByteBuffer()
        var body = ByteBuffer()
        func keyValue(_ literal: JSONLiteral, of entity: Int) throws -> Value {
            try model.keyColumns(of: entity)[0].attribute.value(from: literal)
        }
        for field in entity.key {
            let name = entity.name(of: field)
            let column = model.columns(of: field, in: record.entity)[0]
            key.appendValue(try column.attribute.value(from: record.values[name] ?? record.links[name]?.first ?? .null))
        }
        for (index, attribute) in entity.attributes.enumerated() where !entity.key.contains(.attribute(index)) {
            guard let literal = record.values[attribute.name] else { continue }
            body.beginField(index)
            body.appendValue(try attribute.value(from: literal))
        }
        for (index, relationship) in entity.relationships.enumerated() {
            guard let targets = record.links[relationship.name] else { continue }
            body.beginField(entity.attributes.count + index)
            for literal in targets {
                var target = ByteBuffer()
                target.appendValue(try keyValue(literal, of: relationship.target))
                body.appendLink(.reference, target: target.slice)
            }
            body.endLinks()
        }
        try spool.append(.record, entity: record.entity, depth: 0, key: key.slice, body: body.slice, path: .empty)
    }
}

struct Answer {
    let status: Int
    let headers: [Header]
    let text: String

    init(_ response: Response) throws {
        var bytes: [UInt8] = []
        try response.readBody { bytes += $0 }
        (status, headers, text) = (response.status, response.headers, String(decoding: bytes, as: UTF8.self))
    }

    subscript(member: String) -> JSONLiteral? { (try? JSONLiteral(parsing: text))?[member] }

    /// The status and the error's code.
    var refusal: String { "\(status) \(self["code"]?.scalarText ?? text)" }
}

extension Library {
    func get(_ target: String, method: String = "GET", _ headers: [String: String] = [:]) throws -> Answer {
        try Answer(service.respond(to: Request(method: method, target: target, headers: headers.map(Header.init))))
    }

    /// Records from JSON objects, in which a relationship holds a key or a list of keys.
    static func records(_ entity: Int, _ json: String) throws -> [Record] {
        guard case .array(let rows) = try JSONLiteral(parsing: json) else { return [] }
        return rows.map { row in
            var record = Record(entity: entity, values: [:])
            for attribute in model.entities[entity].attributes { record.values[attribute.name] = row[attribute.name] }
            for name in model.entities[entity].relationships.map(\.name) {
                record.links[name] = row[name].map { if case .array(let keys) = $0 { keys } else { [$0] } }
            }
            return record
        }
    }

    static func samples() throws -> [Record] {
        try records(studio, #"[{"id":1,"name":"Lantern"},{"id":2,"name":"Orchard"},{"id":3}]"#)
            + records(character, #"[{"name":"Wren","age":9},{"name":"Bo","age":40},{"name":"Ash"},{"name":"Pip"}]"#)
            + records(
                film,
                #"""
                [{"id":1,"title":"Paper Moon River","year":1995,"score":8.3,"sequel":false,"rating":"G","order":2,
                  "added":"2024-01-01T00:00:00Z","extra":{"tags":["a","b"],"cut":{"min":81},"ok":true,"a.b":"x"},
                  "studio":1,"characters":["Wren","Bo"]},
                 {"id":2,"title":"Paper Moon 2","year":2010,"score":8.25,"sequel":true,"rating":"PG","order":1,
                  "added":"2024-01-02T03:04:05Z","extra":{"tags":["a"],"cut":{"min":100.0},"ok":null},
                  "studio":1,"characters":["Wren","Bo","Ash"]},
                 {"id":3,"title":"Salt, \"Inc.\"","year":2001,"sequel":false,"extra":{"cut":{"min":"9"}},
                  "studio":1,"characters":["Pip"]},
                 {"id":4,"title":"Éléphant 50%*","year":2003,"score":7,"extra":[1,2.5,"x"],"studio":2},
                 {"id":5,"title":"=1+1","score":-5,"sequel":false,"order":9223372036854775807},
                 {"id":6,"order":9223372036854775807}]
                """#)
            + records(
                scene,
                #"""
                [{"film":1,"number":2,"minutes":5,"hero":"Wren","villain":"Bo"},{"film":1,"number":1,"minutes":7},
                 {"film":5,"number":1,"hero":"Pip"}]
                """#)
    }

    /// For the tests that only read.
    static let shared = Result { try Library(samples()) }
}
