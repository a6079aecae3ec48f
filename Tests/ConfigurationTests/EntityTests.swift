import SyncdModel
import Testing

@testable import SyncdConfiguration

struct EntityTests {
    static let names: [Mistake] = [
        Mistake(entity("‸ID: text"), "more than case"),
        Mistake(entity("‸RowID: text"), "SQLite keeps"),
        Mistake(entity("‸first-name: text"), "cannot be a name"),
        Mistake(entity("‸_own: text"), "cannot be a name"),
        Mistake(school("", more: "‸sqlite_stat: {key: id, attributes: {id: text}}"), "SQLite keeps"),
        Mistake(school("", more: "‸School: {key: id, attributes: {id: text}}"), "collides with the entity `school`"),
        Mistake(school("‸id: {to: student}"), "collides with the attribute `id`"),
        Mistake(entity("Next_ID: text", "key: id, relationships: {‸next: {to: item}}"), "the to-one column `next_id`"),
        Mistake(
            school("‸pupils: {to: student, many: true}", more: "school_pupils: {key: id, attributes: {id: text}}"),
            "view"),
        Mistake(entity("a: {type: text, original_name: ‸id}"), "still in use"),
        Mistake(
            entity("a: {type: text, original_name: c}, b: {type: text, original_name: [‸c]}"), "original name of `a`"),
    ]

    static let attributes: [Mistake] = [
        Mistake(entity("a: ‸interger", "key: a, search: a, version: a"), "Did you mean `integer`?"),
        Mistake(entity("a: ‸enum"), "needs its values"),
        Mistake(entity("‸a: {required: true}"), "needs `type`"),
        Mistake(entity("a: {‸typ: text}"), "Did you mean `type`?"),
        Mistake(entity("a: {type: text, ‸values: [b]}"), "`type: enum`"),
        Mistake(entity("a: {type: enum, values: [Été, ‸éTÉ]}"), "repeats"),
        Mistake(entity("a: {type: enum, values: [b], default: ‸c}"), "not one of b"),
        Mistake(entity("a: {type: integer, default: ‸1.5}"), "not a whole number"),
        Mistake(entity("a: {type: text, required: ‸maybe}"), "`true` or `false`"),
        Mistake(entity("a: {type: text, derived: id, ‸default: b}"), "does not go with `derived`"),
        Mistake(entity("a: {type: text, derived: ‸upper(ids)}"), "Did you mean `id`?"),
        Mistake(entity("a: {type: text, derived: ‸id +}"), "syntax error"),
        Mistake(entity("a: {type: text, derived: ‸\"1), b AS (2\"}"), "did not open"),
        Mistake(entity("a: {type: text, derived: ‸\"id -- why\"}"), "comment"),
        Mistake(entity("a: {type: text, derived: ‸random()}"), "non-deterministic"),
        Mistake(entity("a: {type: text, derived: ‸date()}"), "non-deterministic"),
        Mistake(entity("a: {type: text, derived: ‸\"iif(id > 0, date ('NOW'), 0)\"}"), "not deterministic"),
        Mistake(entity("a: {type: text, derived: ‸(SELECT 1)}"), "subqueries"),
        Mistake(entity("a: {type: text, derived: b}, b: {type: text, derived: ‸a}"), "loop"),
        Mistake(
            entity("a: {type: text, derived: \"substr(id, 1)\"}").replacing(
                "\"substr(id, 1)\"", with: "substr(id, ‸1)"), "comma"),
    ]

    static let keys: [Mistake] = [
        Mistake("entities:\n  ‸item: {attributes: {id: text}}", "needs `key`"),
        Mistake("entities:\n  item: {key: id, ‸atributes: {id: text}}", "Did you mean `attributes`?"),
        Mistake(entity("", "key: ‸idd"), "Did you mean `id`?"),
        Mistake(entity("", "key: ‸[]"), "a list of 1 to 32"),
        Mistake(entity("", "key: [id, ‸id]"), "twice"),
        Mistake(entity("a: json", "key: ‸a"), "of type json"),
        Mistake(entity("a: {type: text, derived: id}", "key: id, unique: [‸a]"), "is derived"),
        Mistake(entity("", "key: ‸a, relationships: {a: {to: item, many: true}}"), "to-many"),
        Mistake(entity("", "key: ‸[id, up], relationships: {up: {to: item}}"), "(item → item)"),
        Mistake(
            """
            entities:
              a: {key: b, relationships: {b: {to: b}}}
              b: {key: ‸c, relationships: {c: {to: c}}}
              c: {key: b, relationships: {b: {to: b}}}
            """, "(b → c → b)"),
        Mistake(entity("", "key: id, search: [‸id]"), "of type `text`"),
        Mistake(entity("a: json", "key: id, version: ‸a"), "`a` is of type json"),
        Mistake(entity("", "key: id, expire: {attribute: ‸id, after: 1d}"), "`timestamp` or `date`"),
        Mistake(entity("a: date", "key: id, expire: {attribute: a, after: ‸30}"), "a duration"),
    ]

    static let relationships: [Mistake] = [
        Mistake(school("a: {to: ‸studnt, many: true}", "b: {to: school, required: true}"), "Did you mean `student`?"),
        Mistake(school("a: ‸student"), "{to: ENTITY}"),
        Mistake(school("a: {to: student, ‸ordered: true}"), "`many: true`"),
        Mistake(school("a: {to: student, many: true, min: ‸3, max: 2}"), "greater"),
        Mistake(
            school("a: {to: student, delete: ‸cascde, inverse: b}", "b: {to: school, required: true}"), "`cascade`?"),
        Mistake(school("a: {to: student, inverse: ‸shcool}", "school: {to: school, required: true}"), "`school`?"),
        Mistake(school("a: {to: student, inverse: ‸id}"), "of type text"),
        Mistake(school("a: {to: student, inverse: ‸b}", "b: {to: student}"), "leads to `student`"),
        Mistake(school("a: {to: student, inverse: c}, b: {to: student, inverse: ‸c}", "c: {to: school}"), "already"),
        Mistake(school("a: {to: student, inverse: ‸c}, b: {to: student}", "c: {to: school, inverse: b}"), "must agree"),
        Mistake(school("‸a: {to: student, many: true}", "b: {to: school}, c: {to: school}"), "could be `b` or `c`"),
        Mistake(school("a: {to: student}, b: {to: student}", "‸c: {to: school}"), "could be `a` or `b`"),
        Mistake(school("a: {to: student, many: true}", "‸b: {to: school, required: true}"), "Add `inverse: a`"),
        Mistake(
            school("a: {to: student, inverse: b}", "‸b: {to: school, required: true}"), "`delete: deny` on `school.a`"),
        Mistake(
            school("", "‸b: {to: school, required: true}"), "{to: student, many: true, inverse: b, delete: cascade}"),
        Mistake(school("a: {to: student}, b: {derived: ‸a.id}"), "is an attribute"),
        Mistake(school("a: {derived: b}, b: {derived: ‸a}"), "derived from itself"),
        Mistake(school("a: {to: student}, b: {derived: a, ‸many: true}"), "does not go with `derived`"),
    ]

    @Test(arguments: names + attributes + keys + relationships)
    func aMistakeIsReportedOnceAtItsPlace(_ mistake: Mistake) { mistake.check() }

    @Test(arguments: [
        (school("a: {to: student, many: true}", "b: {to: school}"), "a=b b=a"),
        (school("a: {to: student}, b: {to: student}"), "a=- b=-"),
        (school("a: {to: student, inverse: c}", "b: {to: school}, c: {to: school}"), "a=c b=- c=a"),
        (school("a: {to: student, inverse: b}", "b: {to: school, inverse: a}"), "a=b b=a"),
        (
            school("a: {to: student, inverse: c}, b: {to: student}", "c: {to: school}, d: {to: school}"),
            "a=c b=d c=a d=b"
        ),
        (school("a: {to: school}"), "a=-"),
        (school("a: {to: school, many: true, inverse: a}"), "a=a"),
        (school("a: {to: school}, b: {to: school, many: true}"), "a=b b=a"),
        (school("a: {to: school, inverse: null}, b: {to: school}"), "a=- b=-"),
        (school("a: {to: student}, b: {derived: a}", "c: {to: school}"), "a=c b=- c=a"),
    ])
    func inversesArePaired(text: String, expected: String) throws {
        let entities = try load(text).model.entities
        let pairs = entities.flatMap(\.relationships).map { each in
            each.name + "=" + (each.inverse.map { entities[each.target].relationships[$0].name } ?? "-")
        }
        #expect(pairs.joined(separator: " ") == expected)
    }

    @Test func derivedRelationshipsFlattenToStoredSteps() throws {
        let text = school(
            "pupils: {to: student, many: true}",
            "peers: {derived: own.pupils}, own: {derived: school}, school: {to: school}")
        let relationships = try load(text).model.entities[1].relationships
        #expect(relationships.map(\.derivedPath) == [[2, 0], [2], nil])
        #expect(relationships.map(\.target) == [1, 0, 0] && relationships.map(\.isToMany) == [true, false, false])
    }

    @Test(arguments: [
        ("text, default: 3.10", Value("3.10")), ("text, default: True", Value("True")),
        ("text, default: ''", Value("")),
        ("integer, default: '07'", .integer(7)), ("real, default: 2", .real(2)), ("boolean, default: no", .integer(0)),
        ("timestamp, default: 2025-01-02", Value("2025-01-02T00:00:00.000000Z")), ("text, default: null", .null),
        ("enum, values: [Yes, No], default: no", Value("No")), ("json, default: {a: [1, x]}", Value(#"{"a":[1,"x"]}"#)),
    ])
    func aDefaultTakesItsType(options: String, expected: Value) throws {
        #expect(try load(entity("a: {type: \(options)}")).model.entities[0].attributes[1].defaultValue == expected)
    }

    @Test func optionsNameTheirFields() throws {
        let found = try load(
            entity(
                "order: text, at: timestamp, mark: {type: text, derived: \"\\\"order\\\" || ';)--' || up_id || 'now'\"}",
                """
                key: id, relationships: {up: {to: item}}, unique: [order, [at, up]], indexes: mark, search: order,
                    version: at, expire: {attribute: at, after: 1500ms}, original_name: [thing, Item]
                """)
        ).model.entities[0]
        #expect(
            found.unique == [[.attribute(1)], [.attribute(2), .relationship(0)]] && found.indexes == [[.attribute(3)]])
        #expect(found.search == [1] && found.version == 2 && found.originalNames == ["thing", "Item"])
        #expect(found.expiry == Expiry(attribute: 2, afterMicroseconds: 1_500_000))
    }

    @Test func expressionsThatDoubleAreRefused() {
        let doubling = (1...60).map { "a\($0): {type: text, derived: a\($0 - 1) || A\($0 - 1)}" }.joined(
            separator: ", ")
        #expect(errors(in: entity("a0: text, " + doubling)).description.contains("`a14` has over 100000 bytes"))
    }

    @Test func keysThatDoubleOrChainAreRefused() {
        func chain(key: String) -> String {
            "entities:\n  e0: {key: id, attributes: {id: text}}\n"
                + (1...60).map {
                    "  e\($0): {key: \(key), relationships: {a: {to: e\($0 - 1)}, b: {to: e\($0 - 1)}}}\n"
                }.joined()
        }
        #expect(errors(in: chain(key: "[a, b]")).items.map(\.message) == ["a key may have at most 32 columns"])
        #expect(errors(in: chain(key: "a")).items.map(\.message) == ["this key leads through more than 16 entities"])
    }
}
