import SyncEngine
import SyncdJSONStream
import SyncdModel
import Testing

@testable import SyncdConfiguration

struct MapTests {
    static let mistakes: [Mistake] = [
        Mistake(shop("map: {‸nme: a}"), "Did you mean `name`?"),
        Mistake(shop("map: {‸id: null}"), "part of the key"),
        Mistake(shop("map: {maker: {map: {id: {‸value: null}}}}"), "part of the key"),
        Mistake(shop("map: {‸loud: a}"), "is derived"),
        Mistake(shop("map: {name: {‸path: a, value: b}}"), "read or is constant"),
        Mistake(shop("map: {price: {value: ‸free}}"), "not a real number"),
        Mistake(shop("map: {name: {‸format: epoch_s}}"), "timestamps and dates"),
        Mistake(shop("map: {added: {format: ‸epoch, value: 1}}"), "`epoch_ms`"),
        Mistake(shop("map: {added: {format: ‸'%H:%M'}}"), "no year"),
        Mistake(shop("map: {added: {zone: ‸Europe/Berln}}"), "Europe/Berlin?"),
        Mistake(shop("map: {tags: {‸thousands: ','}}"), "is for numbers"),
        Mistake(shop("map: {price: {thousands: ‸.}}"), "must differ"),
        Mistake(shop("map: {price: {decimal: ‸'1'}}"), "one character"),
        Mistake(shop("map: {maker: {‸split: ','}}"), "to-one"),
        Mistake(shop("map: {name: {‸create: true}}"), "is for relationships"),
        Mistake(shop("map: {maker: {by: ‸name}}"), "Add `unique: [name]` to `maker`"),
        Mistake(shop("map: {maker: {by: code, ‸create: true}}"), "without its key"),
        Mistake(shop("map: {parent: ‸.}"), "without end"),
        Mistake(shop("map: {maker: {path: ., map: {items: ‸.}}}"), "without end"),
    ]

    @Test(arguments: mistakes) func aMistakeIsReportedOnceAtItsPlace(_ mistake: Mistake) { mistake.check() }

    private func maps(_ map: String) throws -> [RecordMap] { try maps(in: shop("map: \(map)")) }

    private func maps(in text: String) throws -> [RecordMap] {
        let configuration = try load(text)
        let (feed, model) = (configuration.feeds[0], configuration.model)
        let maps = feed.mapping.completed(in: model).maps
        #expect(feed.policy.entities == Set(maps.map(\.entity)))
        #expect(feed.mapping.reach(in: model).fields == maps.reduce(0) { $0 + $1.size })
        return maps
    }

    @Test func aConnectedModelCostsEachFeedOnlyItsOwnMaps() throws {
        let attributes = "id: text, " + (0..<29).map { "a\($0): text" }.joined(separator: ", ")
        let lists = (0..<130).map { "e\($0)s: {to: e\($0), many: true}" }.joined(separator: ", ")
        var text = "entities:\n  user: {key: id, attributes: {id: text}, relationships: {\(lists)}}\n"
        for n in 0..<130 {
            text += "  e\(n): {key: id, attributes: {\(attributes), b\(n): text}, relationships: {owner: {to: user}}}\n"
        }
        text += "feeds:\n" + (0..<130).map { "  f\($0): {url: a, entity: e\($0)}\n" }.joined()
        let feeds = try load(text).feeds
        #expect(feeds.allSatisfy { $0.mapping.maps.count == 2 && $0.policy.entities.count == 131 })
        #expect(try maps(in: text).count == 131)
        // A record of the first feed can nest one of the last entity.
        #expect(try load(text.replacing("b129", with: "c")).feeds[0].policy.fingerprint != feeds[0].policy.fingerprint)
    }

    @Test func aFieldThatIsNotNamedReadsItsOwnMember() throws {
        let map = try maps("{name: a, price: null, added: {format: epoch_ms}, sold: {value: True}}")[0]
        let expected: [FieldMap.Source?] = [
            .path(Path(member: "id")), .path(Path(member: "a")), nil, .path(Path(member: "added")),
            .constant(.boolean(true)),
            .path(Path(member: "extra")), nil,
        ]
        #expect(map.attributes.map { $0?.source } == expected)
        #expect(map.attributes.map { $0?.isExplicit } == [false, true, nil, true, true, false, nil])
        #expect(map.attributes[3]?.reading.timeFormat == .epochMilliseconds)
    }

    /// Each map as its entity, then the maps of its relationships.
    @Test(arguments: [
        ("{}", "0:1,2,0 1:0 2:"),
        ("{maker: null, tags: null}", "0:-,-,0"),
        ("{tags: null, maker: {map: {name: a}}}", "0:1,-,0 1:0"),
        ("{tags: null, maker: null, parent: {map: {tags: null}}}", "0:-,-,1 0:2,-,1 1:1"),
    ])
    func aNestedMapThatIsLeftOutIsTheEnclosingOne(map: String, expected: String) throws {
        let shape = try maps(map).map { map in
            "\(map.entity):" + map.relationships.map { $0?.nested.map(String.init) ?? "-" }.joined(separator: ",")
        }
        #expect(shape.joined(separator: " ") == expected)
    }

    @Test func referencesTakeTheirOptions() throws {
        let map = try maps(
            "{maker: {by: code, nulls: [null, '-']}, tags: {split: ',', create: true}, parent: {by: id, map: {}}}")[0]
        #expect(map.relationships.map { $0?.by } == [1, nil, nil])
        #expect(map.relationships.map { $0?.creates } == [nil, true, nil])
        #expect(map.relationships.map { $0?.hasOwnMap } == [false, false, true])
        #expect(map.relationships[0]?.reading.nulls == ["null", "-"] && map.relationships[1]?.split == ",")
    }

    @Test func loadsHaveTheirOwnConditions() throws {
        let feed =
            "b: {url: a, load: [{entity: tag, records: c, where: {d: [1, False], e: {not: ~}}}, {entity: tag, columns: true}]}"
        let loads = try load(shop(feeds: feed)).feeds[1].mapping.loads
        #expect(loads.map(\.records) == [Path(member: "c"), Path()] && loads.map(\.isColumns) == [false, true])
        #expect(
            loads[0].conditions == [
                PathCondition(
                    path: Path(member: "d"), values: [.number("1"), .boolean(false), .string("False")], isNegated: false
                ),
                PathCondition(path: Path(member: "e"), values: [.null], isNegated: true),
            ])
    }

    @Test func aModelInWhichAllLeadsToAllHasOneMapForEachEntity() throws {
        let relationships = (0..<20).map { "r\($0): {to: e\($0), inverse: null}" }.joined(separator: ", ")
        let entities = (0..<20).map {
            "  e\($0): {key: id, attributes: {id: text}, relationships: {\(relationships)}}\n"
        }
        #expect(try maps(in: "entities:\n\(entities.joined())feeds: {a: {url: a, entity: e0}}").count == 20)
    }
}
