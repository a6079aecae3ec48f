import SyncEngine
import SyncdLocalStore
import SyncdModel
import Testing

@Suite struct RecordTests {
    @Test func pathsReadWhatTheyName() throws {
        let record = #"{"id":1,"a":{"b":"x","b":"y"},"n":null,"list":[{"v":2},{},{"v":"3"}],"s":" p, ,q,n/a,"}"#
        let cases: KeyValuePairs = [
            "a.b": #" value="y""#, "a.c": "", "n.deep": " value=null", "id.deep": "", "'list[2].v'": #" value="3""#,
            "'list[3]'": "", "'list[*].v'": #" value=[2,"3"]"#, "a": #" value={"b":"y"}"#, "$index": " value=5",
            "{value: {z: 1, a: 2}}": #" value={"a":2,"z":1}"#, "null": "",
            "{path: s, split: ',', trim: true, nulls: [n/a]}": #" value=["p","q"]"#,
        ]
        let results = try cases.map { entry, _ in
            try MappedPage(
                "item: {key: id, attributes: {id: integer, value: json}}", feed: "entity: item, map: {value: \(entry)}",
                record
            ) { $0.recordsBefore = 5 }.records
        }
        #expect(results == cases.map { ["item(1)" + $0.value] })
    }

    @Test func aRecordMayBeAnArrayAScalarOrInADictionary() throws {
        let arrays = try MappedPage(feed: "entity: item, map: {id: '[0]', value: '[1]'}", #"[[1,"a"],[2]]"#)
        let scalars = try MappedPage(feed: "entity: item, records: '*', map: {id: $key, value: .}", #"{"\u0033":"c"}"#)
        #expect(arrays.records + scalars.records == ["item(1) value=a", "item(2)", "item(3) value=c"])
    }

    private let strict = "item: {key: id, attributes: {id: integer, n: integer, name: {type: text, required: true}}}"
    private let mixed =
        #"[{"id":1,"n":"x"},{"n":1},{"id":null},{"id":4,"name":null},{"id":5,"name":"\ud83d"},{"id":6}]"#

    @Test func aBadRecordIsRejectedAndTheOthersGoIn() throws {
        let page = try MappedPage(strict, feed: "entity: item", mixed)
        #expect(page.records == ["item(1) rejected", "item(4) rejected", "item(5) rejected", "item(6)"])
        #expect(
            page.problems == [
                "bad_value [0].n", "missing_key [1].id", "missing_key [2].id", "required [3].name",
                "bad_value [4].name",
            ])
        #expect([page.summary.accepted, page.summary.rejected, page.spool.rejected] == [1, 5, 5])
    }

    @Test func rejectionsPastTheReportsLimitAreStillCounted() throws {
        let page = try MappedPage(feed: "entity: item", "[" + String(repeating: "{},", count: 150) + "{\"id\":1}]")
        #expect(page.problems == (0..<100).map { "missing_key [\($0)].id" } && page.spool.rejected == 150)
    }

    @Test func onRejectClearsOrFails() throws {
        let page = try MappedPage(strict, feed: "entity: item, on_reject: clear", mixed)
        #expect(page.records.first == "item(1) n=null" && page.problems.first == "bad_value [0].n")
        #expect([page.spool.cleared, page.spool.rejected] == [1, 4])
        let failure = #expect(throws: Failure.self) {
            try MappedPage(strict, feed: "entity: item, on_reject: fail", mixed)
        }
        #expect(failure?.code == .rejected && failure?.message.contains("[0].n") == true)
    }

    @Test func aTombstoneNeedsOnlyItsKey() throws {
        let page = try MappedPage(
            feed: "entity: item, deleted: gone, where: {kind: a}",
            #"[{"id":1,"gone":"today","value":[]},{"id":2,"gone":false,"kind":"a"},{"id":3,"gone":true,"kind":"b"}]"#)
        #expect(page.records == ["item(1) tombstone", "item(2)"] && page.summary.accepted == 2)
    }

    @Test func aTombstoneThatSaysNoIsNone() throws {
        func isTombstone(_ value: String) throws -> Bool {
            try MappedPage(feed: "entity: item, deleted: gone", #"{"id":1,"gone":\#(value)}"#).records != ["item(1)"]
        }
        #expect(try ["null", "false", "0", "0.0", #""0""#, #"" False""#, #""N""#, #""""#].filter(isTombstone) == [])
        #expect(try ["true", "1", "1750000000", #""true""#, #""never""#, "{}", "[]"].allSatisfy(isTombstone))
    }

    @Test func aBooleanInWhereMatchesItsSpellings() throws {
        let records = ["true", #""True""#, "1", #""yes""#, "0", #""no""#, "2", #""on""#].enumerated()
        let body = "[" + records.map { #"{"id":\#($0),"live":\#($1)}"# }.joined(separator: ",") + "]"
        #expect(
            try MappedPage(feed: "entity: item, where: {live: true}", body).records == (0...3).map { "item(\($0))" })
        #expect(try MappedPage(feed: "entity: item, where: {live: false}", body).records == ["item(4)", "item(5)"])
    }

    @Test func aDocumentTakenForARecordPointsAtItsList() throws {
        let page = try MappedPage(feed: "entity: item", #"{"pages":[1],"none":[],"results":[{"id":1}]}"#)
        #expect(page.spool.problems.first?.message.hasSuffix("are in `results`, set `records` to that") == true)
    }

    @Test func aWarningWithNoSimilarNameListsTheUnreadMembers() throws {
        let page = try MappedPage(
            feed: "entity: item, map: {id: a.id, value: a.cost}", #"{"a":{"id":1,"price":2,"tax":3}}"#)
        #expect(page.mapper.usage.warnings.first?.hasSuffix("The nearest members are `a.price`, `a.tax`") == true)
    }

    @Test func theRowOfAForEachIsTheParent() throws {
        let page = try MappedPage(
            MappedPage.items + ", repo: {key: name, attributes: {name: text, open: boolean}}",
            feed: """
                entity: repo}, each: {url: 'http://localhost/{name}', for_each: repo, entity: item, map: {value: $parent.open}
                """, #"[{"id":1}]"#
        ) { $0.parent = Parent(key: [], values: [Value("a"), .integer(1)]) }
        #expect(page.records == ["item(1) value=true"])
    }

    @Test func aPathThatNeverMatchesIsAWarning() throws {
        let entities = "item: {key: id, attributes: {id: integer, a: text, b: text, c: text, place: text, other: text}}"
        let options = "entity: item, map: {a: info.nmae, b: late, c: zzz}"
        let page = try MappedPage(
            entities, feed: options, #"[{"id":1,"info":{"name":"x","place":"y"}},{"id":2,"late":null}]"#)
        #expect(
            page.mapper.usage.warnings == [
                "no record has `info.nmae`, which item.a reads. The nearest member is `info.name`",
                "no record has `zzz`, which item.c reads. The nearest member is `info`",
                "no record has `place`, which item.place reads. The nearest member is `info.place`"
                    + ". Map the field to that, or to null if this feed does not fill it",
            ])
        var usage = page.mapper.usage
        usage.merge(try MappedPage(entities, feed: options, #"{"id":3,"zzz":1,"place":1}"#).mapper.usage)
        #expect(usage.warnings == [page.mapper.usage.warnings[0]])
        #expect(try MappedPage(entities, feed: options, "[]").mapper.usage.warnings == [])
    }

    @Test func aConditionThatAsksForAbsenceIsAWarningOnlyBesideASimilarMember() throws {
        let options = "entity: item, where: {pull_request: null}"
        #expect(try MappedPage(MappedPage.items, feed: options, #"[{"id":1}]"#).mapper.usage.warnings == [])
        let slip = try MappedPage(MappedPage.items, feed: options, #"[{"id":1,"pullRequest":2}]"#)
        #expect(slip.mapper.usage.warnings.count { $0.contains("`pullRequest`") } == 1)
    }
}
