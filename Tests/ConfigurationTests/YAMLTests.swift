import Foundation
import SyncdJSONStream
import SyncdTestSupport
import Testing

@testable import SyncdConfiguration

struct YAMLTests {
    static let mistakes: [Mistake] = [
        Mistake("‸# nothing\n", "the file is empty"),
        Mistake("‸- a", "takes a mapping with `entities`"),
        Mistake("‸feeds: {}", "needs `entities`"),
        Mistake("entities:\n‸\titem: {}", "tab"),
        Mistake("entities:\n‸\u{a0}\u{a0}item: {}", "no-break space"),
        Mistake("store:\u{a0}a.db\n\nsocket‸: b", "no-break space on this line or the one before"),
        Mistake("‸```yaml\nstore: a\n```", "Markdown"),
        Mistake("// mine\n{\n \"store\"‸: 1}", "A comment starts with `#`"),
        Mistake("entities: [\n‸", "not YAML"),
        Mistake("a: b‸: c", "a colon and a space"),
        Mistake("a: \"C:‸\\data\"", "single quotes"),
        Mistake("a: é‸\u{1}", "control characters"),
        Mistake(entity("") + "\n---\n‸a: b", "second YAML document"),
        Mistake(entity("‸id: text"), "`id` is repeated"),
        Mistake(entity("") + "\n‸stor: a.db", "Did you mean `store`?"),
        Mistake(entity("") + "\n‸\"\\e[2J\\n\": 1", "\\u{1B}[2J\\n"),
        Mistake("x-a: &usual {key: id}\n" + entity("", "<<: ‸*usaul"), "Did you mean `usual`?"),
        Mistake("x-a: &a [‸*a]\n" + entity(""), "no anchor"),
        Mistake(entity("", "<<: ‸key"), "`<<` takes a mapping"),
        Mistake(shop("headers: {X-Key: ‸*hunter2}"), "starts with `*`"),
        Mistake(shop("headers: {X-Key: ‸!hunter2 }"), "tags"),
        Mistake(shop("map: {name: ‸[0]}"), "Put quotes around text that starts with `[`"),
        Mistake(shop("map: {name: a‸[0]}"), "Put quotes around a value that holds brackets"),
        Mistake(shop(url: "‸{url}"), "Put quotes around text that starts with `{`"),
        Mistake(shop(url: "https://example.com/?a=1,‸key=hunter2"), "quotes around text that has a comma"),
        Mistake(
            #"{"x-é": "\ud83d\ude00\ud83d\ude00", ‸"entitys": {"a": {"key": "b", "attributes": {"b": "text"}}}}"#,
            "`entities`"),
    ]

    @Test(arguments: mistakes) func aMistakeIsReportedOnceAtItsPlace(_ mistake: Mistake) { mistake.check() }

    @Test(arguments: ["null", "Null", "NULL"]) func nullHasTheSpellingsOfTheCoreSchema(word: String) throws {
        let options = "auth: \(word), method: POST, body: [\(word), '\(word)', nULL], where: {a: \(word)}"
        let feed = try load(shop(options + ", map: {name: {nulls: \(word)}}")).feeds[0]
        #expect(feed.request.authentication == nil)
        #expect(feed.request.body?.written == .array([.null, .string(word), .string("nULL")]))
        #expect(feed.mapping.loads[0].conditions[0].values == (word == "null" ? [.null] : [.null, .string(word)]))
        #expect(feed.mapping.maps[0].attributes.flatMap { $0?.reading.nulls ?? [] } == [word])
    }

    @Test func everyEncodingReadsAlike() throws {
        let text = shop("query: {who: Zoë 😀}").replacing("\n", with: "\r\n")
        let expected = try load(shop("query: {who: Zoë 😀}"))
        for encoding in [String.Encoding.utf8, .utf16LittleEndian, .utf16BigEndian] {
            for mark in ["", "\u{feff}"] {
                let bytes = Array(try #require((mark + text).data(using: encoding)))
                #expect(try Configuration.parse(bytes, path: configurationPath) == expected)
            }
        }
    }

    @Test func badEncodingsAreNamed() {
        let latin1 = errors(in: Array("a: 1\n# Zo".utf8) + [0xeb, 0x0a]).description
        #expect(latin1.contains(":2:5: the file is not UTF-8") && latin1.contains("Latin-1"))
        #expect(
            errors(in: [0xff, 0xfe, 0x61, 0, 0x00, 0xd8, 0x61, 0]).description.contains(
                ":1:2: the file starts as UTF-16"))
    }

    @Test func surrogatePairsAreEscapesOnlyInDoubleQuotes() throws {
        let body = #"["é\ud83d\ude00é", '\ud83d\ude00', "\\ud83d\\ude00", {"\uD83D\uDE00": "\u00e9"}]"#
        let expected = #"["é😀é", "\\ud83d\\ude00", "\\ud83d\\ude00", {"😀": "é"}]"#
        let text = "# Zoë\r\n" + shop("method: POST, body: \(body)")
        #expect(try load(text).feeds[0].request.body?.written == JSONLiteral(parsing: expected))
    }

    @Test func jsonWithTabsIsYAML() throws {
        let json = "{\n\t\"entities\":{\n\t\t\"item\":{\"attributes\":{\"id\":\"integer\"},\"key\":\"id\"}\n\t}\n}\n"
        #expect(try load(json) == load(entity("")))
    }

    @Test func tabsThatIndentNothingAreSpaces() throws {
        #expect(try load("\t\r\n \t# why\n" + entity("") + "\n\t") == load(entity("")))
    }

    @Test func oneErrorHidesNoOtherThatIsApartFromIt() {
        let text = entity("a: money, b: {type: text, derived: c}", "key: di, colour: red")
        let feeds = "\nfeeds: {a: {for_each: item, url: 'http://a/{d}/{a}', entity: item, map: {e: f, a: g}}}"
        let found = errors(in: text + feeds).items.map(\.message)
        let expected = ["`money`", "column: c", "`di`", "`colour`", "column `d`", "field `e`"]
        #expect(found.count == expected.count && zip(found, expected).allSatisfy { $0.contains($1) }, "\(found)")
    }

    @Test func ownKeysWinOverMergedOnesAndEarlierOverLater() throws {
        let anchors = "x-a: &a {retries: 1, every: 1h, rate: 1/s}\nx-b: &b {retries: 2, timeout: 2s, entity: tag}\n"
        #expect(
            try load(anchors + shop("every: 2h, <<: [*a, *b], rate: null"))
                == load(shop("every: 2h, retries: 1, timeout: 2s")))
    }

    @Test func growthIsRefused() {
        let laughs = (1...30).map { "x-\($0): &a\($0) [*a\($0 - 1), *a\($0 - 1)]\n" }.joined()
        #expect(errors(in: "x-0: &a0 ha\n" + laughs).description.contains("more than 500000 values"))
        let long = "x-0: &a \(String(repeating: "x", count: 100_000))\nx-1: [\(String(repeating: "*a,", count: 200))]"
        #expect(errors(in: long).description.contains("more than 500000 values"))
        #expect(errors(in: String(repeating: "[", count: 100_000) + "\\u").description.contains("deeper than 100"))
        let stairs = (1...200).map { "x-\($0): &a\($0) [*a\($0 - 1)]\n" }.joined()
        #expect(errors(in: "x-0: &a0 ha\n" + stairs).description.contains("deeper than 100"))
    }

    @Test func allErrorsComeInOrderUpToALimit() {
        let found = errors(
            in: shop("every: soon, retries: many").replacing("price: real", with: "price: money") + "\nhistory: 1y")
        #expect(found.items.map(\.place?.line) == [5, 16, 16, 18])
        #expect(errors(in: entity("") + (1...500).map { "\nk\($0): 1" }.joined()).items.count == ErrorLog.limit + 1)
    }

    /// Swaps the words of the examples for one another. Any result will do but a trap, or a refusal without a place.
    @Test func damagedExamplesLoadOrGiveLocatedErrors() throws {
        var random = SeededGenerator(seed: 1)
        for text in try exampleTexts() {
            let lines = text.split(separator: "\n").filter { !$0.hasPrefix("#") }.joined(separator: "\n")
            let words = lines.matches(of: /[\w$.]+/).map(\.range)
            let others = words.map { String(lines[$0]) } + ["", "null", "[]", "{}", "[[a]]", "-1", "1e999", "\"\""]
            for _ in 0..<150 {
                var damaged = Array(lines.utf8)
                for range in words.shuffled(using: &random).prefix(2).sorted(by: { $0.lowerBound > $1.lowerBound }) {
                    let start = lines[..<range.lowerBound].utf8.count
                    damaged.replaceSubrange(
                        start..<start + lines[range].utf8.count, with: (others.randomElement(using: &random) ?? "").utf8
                    )
                }
                #expect(errors(in: damaged).items.allSatisfy { $0.place != nil })
            }
        }
    }
}
