import SyncEngine
import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import Testing

@Suite struct DocumentTests {
    @Test func recordsAreFoundWhereThePathSays() throws {
        let cases: [(options: String, body: String, paths: [String])] = [
            ("records: .", #"{"id":1}"#, [""]),
            ("records: a.b", #"{"x":[{"id":9}],"a":{"b":[{"id":1},{"id":2}]}}"#, ["a.b[0]", "a.b[1]"]),
            ("records: '[1]'", #"[{"id":9},[{"id":1}]]"#, ["[1][0]"]),
            ("records: 'a[*].b'", #"{"a":[{"b":[{"id":1}]},{},{"b":null},{"b":{"id":2}}]}"#, ["a[0].b[0]", "a[3].b"]),
            ("records: a.*", #"{"a":{"x.y":{"id":1},"z":[{"id":2}]}}"#, [#"a["x.y"]"#, "a.z[0]"]),
            ("records: a.*", #"{"a":[]}"#, []),
            ("records: a", #"{"a":[{"id":8},{"id":9}],"\u0061":[{"id":1}]}"#, ["a[0]"]),
            ("records: a, null_is_empty: true", #"{"a":null}"#, []),
            ("format: ndjson", "{\"id\":1}\r\n\r\n {\"id\":2} ", ["[0]", "[1]"]),
            ("format: ndjson", "{\"id\":1}\r{\"id\":2}\r", ["[0]", "[1]"]),
            ("format: ndjson", "", []),
        ]
        for (options, body, paths) in cases {
            let page = try MappedPage(feed: "entity: item, \(options)", body)
            #expect(page.paths == paths && page.summary.received == paths.count, "\(options)")
        }
    }

    @Test func aFailureNamesItsCauseAndPlace() {
        let cases = [
            " \n": "bad_document: the body is empty",
            "<html>\n<b>Sign in": "HTML or XML page, not JSON: <html> <b>Sign in",
            "id,name\n1,[x]\n2,b": "the body is CSV, not JSON",
            "// saved today\n[\n  {\n    \"id\": 1,\n    \"a\": 2,\n": "not JSON: expected a value but found '/'",
            "Too many requests": "It starts: Too many requests",
            #"{"data":[{"id":1"#: "cut short: the JSON ends unexpectedly at line 1, column 17",
            #"{"data":[],"meta":[1,,2]}"#: "expected a value but found ',' at line 1, column 22",
            "{\"data\":[]}\n{\"data\":[]}": "format: ndjson",
            #"{"error": "try later"}"#: #"has no member "data". The document is {"error": "try later"}"#,
            #"{"count":1,"Data":[]}"#: "The nearest member is `Data`",
            #"{"results":[]}"#: "The nearest member is `results`",
            #"{"data":null}"#: "null_is_empty",
            "[]": "bad_records: no records at `data`: the document is an array",
            #"{"data":[{"x":"# + String(repeating: "[", count: 510): "deeper than 512",
        ]
        for (body, words) in cases { #expect(MappedPage.failure(body).contains(words)) }
        #expect(MappedPage.failure(feed: "entity: item, records: data.*", "{}").hasPrefix("bad_records"))
        #expect(MappedPage.failure("") { $0.label = "page 3" }.contains("page 3: the body"))
    }

    @Test func aLineOfNDJSONIsOneWholeRecord() {
        let cases = [
            "{\"id\":1}\n{\"id\":\n{\"id\":3}\n": "the line ends inside its record at line 2, column 7",
            "{\"id\":1,\"value\":\"a\n{\"id\":3}\n": "the line ends inside its record at line 1",
            "{\"id\":1} {\"id\":2}": "after the end of the value at line 1, column 10",
            "{\"id\":1}\n{\"id\"": "cut short",
            "{\"id\":1}\n\u{feff}{\"id\":2}": "found a byte order mark at line 2, column 1",
            "[\n{\"id\":1}\n]": "set `format: json`",
        ]
        for (body, words) in cases {
            #expect(MappedPage.failure(feed: "entity: item", body) { $0.path = "/a.jsonl" }.contains(words))
        }
    }

    @Test func latin1NeedsACharsetOrTheOption() throws {
        let body = ArraySource(Array(#"{"id":1,"value":""#.utf8) + [0xe9, 0x22, 0x7d])
        #expect(MappedPage.failure(feed: "entity: item", "") { $0.body = body }.contains("`encoding: latin1`"))
        let declared = try MappedPage(feed: "entity: item", "") {
            ($0.body, $0.contentType) = (body, "text/json; Charset=\"ISO-8859-1\"")
        }
        let configured = try MappedPage(feed: "entity: item, encoding: latin1", "") { $0.body = body }
        #expect(declared.records + configured.records == ["item(1) value=é", "item(1) value=é"])
        let halfPair = ArraySource([0xff, 0xfe, 0x22, 0, 0x3d, 0xd8, 0x22, 0])
        #expect(MappedPage.failure("") { $0.body = halfPair }.contains("not valid UTF-16 at line 1, column 2"))
    }

    @Test(arguments: [
        ("utf-8", "iso-8859-1", "é"), ("UTF8", "windows-1252", "é"), ("Windows-1252", "utf-8", "Ã©"),
        ("iso-8859-1", "utf-8", "Ã©"),
    ])
    func theEncodingOptionOutranksTheCharset(option: String, charset: String, value: String) throws {
        let page = try MappedPage(feed: "entity: item, encoding: \(option)", #"{"id":1,"value":"é"}"#) {
            $0.contentType = "application/json; charset=\(charset)"
        }
        #expect(page.records == ["item(1) value=\(value)"])
    }

    @Test func theErrorMemberFailsAPageUnlessItIsEmpty() {
        let results = ["null", "false", "0", #""false""#, "[ ]", "{}", "\"\"", #"[{"message": "down"}]"#].map {
            MappedPage.failure(feed: "entity: item, records: data, error: errors", #"{"data":[],"errors":\#($0)}"#)
        }
        #expect(results.dropLast().allSatisfy { $0 == "no failure: []" })
        #expect(results.last == #"server_error: the server reports an error at `errors`: [{"message": "down"}]"#)
    }

    @Test func pagingGetsWhatItAsksFor() throws {
        let page = try MappedPage(
            feed: "entity: item, records: '[2]', where: {id: 1}", wanted: ["[1].next", "[1].no", "[3]", "$last.id"],
            #"[0, {"next":{"a":1.0}}, [{"id":1},{"id":"x"}], null]"#)
        let found = page.summary.found.map { "\($0.key)=\($0.value)" }.sorted()
        #expect(found == [#"$last.id="x""#, #"[1].next={"a":1.0}"#, "[3]=null"])
        #expect((page.summary.received, page.summary.accepted) == (2, 1))
    }

    @Test func theDigestFollowsTheKeysAndWhatHasNone() throws {
        let digests = try [
            #"[{"id":1,"value":"a"},{"id":2}]"#, #"[{"id":"1"},{"id":2}]"#, #"[{"id":2},{"id":1}]"#, #"[{"x":1}]"#,
            #"[{"x":2}]"#,
        ].map { try MappedPage(feed: "entity: item", $0).summary.digest }
        #expect(digests[0] == digests[1] && Set(digests).count == 4)
    }

    @Test func theCursorIsTheGreatestThatIsNotInTheFuture() throws {
        let cases = [
            (#""2025-01-01T12:00+05:00""#, #""2999-01-01""#, #""2025-01-01T08:00Z""#, ""),
            ("9007199254740992", "null", "9007199254740993", ""), (#""9""#, "true", #""10""#, ""),
            ("1700000000", "1900000000", "1700000001", ", map: {at: {format: epoch_s}}"),
            (#""31.01.2025""#, #""01.01.2026""#, #""01.02.2025""#, ", map: {at: {format: '%d.%m.%Y'}}"),
        ]
        for (lesser, passedOver, greatest, map) in cases {
            let page = try MappedPage(
                "item: {key: id, attributes: {id: integer, at: timestamp}}",
                feed: "entity: item, incremental: {cursor: at, param: since}\(map)",
                #"[{"id":1,"at":\#(lesser)},{"id":2,"at":\#(greatest)},{"id":3,"at":\#(passedOver)}]"#)
            #expect(page.summary.cursor?.description == greatest)
        }
    }

    @Test func eachLoadCountsItsOwnRecordsFromPageToPage() throws {
        let body = #"{"a":[{"id":1}],"b":[7,8,9]}"#
        let first = try MappedPage(
            feed: "load: [{entity: item, records: a}, {entity: item, records: b, map: {id: $index}}]", body)
        var page = Page(body: ArraySource(Array(body.utf8)))
        page.recordsBefore = first.summary.received
        let second = try first.next(page)
        #expect(second == ["item(1)", "item(3)", "item(4)", "item(5)"])
    }

    @Test func columnsAreZipped() throws {
        let options = "entity: item, records: data, columns: true"
        let page = try MappedPage(feed: options, #"{"data":{"value":["a",null,[]],"unit":"m","id":[7,8,9]}}"#)
        #expect(page.records == ["item(7) value=a", "item(8) value=null", "item(9) rejected"])
        #expect(page.problems == ["bad_value data.value[2]"])
        let failure = MappedPage.failure(feed: options, #"{"data":{"id":[7,8],"other":[1]}}"#)
        #expect(failure.contains(#""id" has 2 and "other" has 1"#))
    }

    @Test func severalLoadsReadOneLargeDocumentWithWhatFollowsItsRecords() throws {
        let records = (0..<6000).map { #"{"id":\#($0),"type":\#($0 % 3),"padding":"0123456789012345678901234"}"# }
        let page = try MappedPage(
            MappedPage.items + ", other: {key: id, attributes: {id: integer}}",
            feed: """
                load: [{entity: item, records: data, where: {type: 1.0}, map: {value: $parent.meta.at}},
                  {entity: other, records: data, where: {type: {not: [1, 2]}}, map: {id: $index}}]
                """, #"{"data":[\#(records.joined(separator: ","))],"meta":{"at":"noon"}}"#)
        let expected = (0..<2000).map { "item(\($0 * 3 + 1)) value=noon" } + (0..<2000).map { "other(\($0 * 3))" }
        #expect(page.records == expected && page.summary.received == 6000)
    }
}
