import SyncdModel
import Testing

@testable import SyncdConfiguration

struct HistoryTests {
    private static let seen = "seen: {type: timestamp, stamp: inserted}"

    static let mistakes: [Mistake] = [
        Mistake(entity("", "key: id, keep_history: ‸true"), "`forever` or a duration"),
        Mistake(entity("", "key: id, keep_history: {for: ‸90}"), "a duration such as"),
        Mistake(entity("views: integer", "key: id, keep_history: {ignore: ‸veiws}"), "Did you mean `views`?"),
        Mistake(entity("", "key: id, keep_history: {ignore: [‸id]}"), "part of the key"),
        Mistake(entity("a: {type: text, derived: id}", "key: id, keep_history: {ignore: ‸a}"), "`a` is derived"),
        Mistake(entity("Valid_To: date", "key: id, ‸keep_history: 1d"), "the column `Valid_To`"),
        Mistake(
            entity("", "key: id, ‸keep_history: 1d") + "\n  item_history: {key: id, attributes: {id: text}}",
            "collides with the entity `item_history`"),
        Mistake(entity("a: {type: timestamp, stamp: ‸deleted}"), "`inserted` or `updated`"),
        Mistake(entity("a: {type: date, ‸stamp: updated}"), "is for `type: timestamp`"),
        Mistake(entity("a: {type: timestamp, stamp: updated, ‸required: true}"), "does not go with `stamp`"),
        Mistake(entity(seen, "key: ‸seen"), "`seen` is a stamp, so it cannot be in `key`"),
        Mistake(entity(seen, "key: id, expire: {attribute: ‸seen, after: 1d}"), "`seen` is a stamp"),
        Mistake(
            entity(seen) + "\nfeeds: {items: {url: a.json, entity: item, map: {‸seen: created}}}", "no feed can fill"),
    ]

    @Test(arguments: mistakes) func aMistakeIsNamed(_ mistake: Mistake) { mistake.check() }

    @Test func eachFormIsRead() throws {
        func history(_ text: String) throws -> KeptHistory? {
            try load(entity("views: integer", "key: id, keep_history: \(text)")).model.entities[0].history
        }
        #expect(try history("null") == nil)
        #expect(try history("forever") == KeptHistory())
        #expect(try history("2s") == KeptHistory(microseconds: 2_000_000))
        #expect(try history("{for: forever, ignore: [views]}") == KeptHistory(ignored: [1]))
    }
}
