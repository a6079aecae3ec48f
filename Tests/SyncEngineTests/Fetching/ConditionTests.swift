import SyncdLocalStore
import SyncdModel
import SyncdTestSupport
import Testing

@testable import SyncEngine

struct ConditionTests {
    static let endings: [(paginate: String, ids: [Int])] = [
        ("is_last: done", [0, 1]), ("is_last: {state: {contains: fin}}", [0, 1, 2]),
        ("has_more: {state: [a, b]}", [0, 1, 2]),
        ("empty: end", [0, 1, 2, 3]),
    ]

    @Test func aListThatAlwaysHasALinkEnds() throws {
        let bench = try FetchBench { request in
            let at = Int(request.query["at"] ?? "") ?? 0
            let links = #""links":[{"rel":"prev","to":"?at=0"},7,{"to":"?at=\#(at + 1)","rel":"next"}]"#
            return .items(at < 4 ? [at] : [], #"\#(links),"done":\#(at >= 1),"state":"\#(at < 2 ? "a" : "a final")""#)
        }
        let paging = "max_pages: 9, paginate: {style: next_url, path: 'links[rel=next].to'"
        for (ending, ids) in Self.endings {
            bench.options = "\(paging), \(ending)}"
            let fetched = try bench.fetch()
            #expect(fetched.ids == ids && !fetched.parts[0].isUnstable, "\(ending)")
        }
        bench.options = paging + "}"
        #expect(try bench.failure()?.hint?.contains("`empty: end`") == true)
    }

    @Test func aLinkThatHasNoResultsEndsTheList() throws {
        let bench = try FetchBench {
            .items([$0.index], headers: ["Link": #"<?at=\#($0.index)>; rel="next"; results="\#($0.index < 1)""#])
        }
        #expect(try bench.fetch().ids == [0, 1])
    }

    @Test func newestFirstStopsAtAnOlderRecordAndLeavesTheFullPassItsOwnRequest() throws {
        let bench = try FetchBench(
            "incremental: {cursor: id, newest_first: true}, paginate: {style: page, param: p, total: n}"
        ) {
            $0.headers["if-none-match"] != nil
                ? Reply(status: 304)
                : .items($0.query["p"] == "1" ? [4, 3] : [2, 1], #""n":4"#, headers: ["ETag": "a"])
        }
        #expect(try bench.fetch().ids == [4, 3, 2, 1])
        #expect(try bench.fetch().ids == [4, 3])
        bench.now += 2 * 86_400_000_000
        #expect(try bench.fetch().ids == [4, 3, 2, 1])
    }

    @Test func theFirstRuleThatFitsDecides() throws {
        let rules = "{when: {e: {contains: ban}}, then: fail}, {status: [200, 403], when: {e.code: 7}, then: empty}"
        let bench = try FetchBench("retries: 1, empty_on: 404, responses: [\(rules), {when: {e: busy}, then: retry}]")
        let cases: [(Reply, outcome: String, requests: Int)] = [
            (.json(#"{"e":"banned"}"#, status: 404), "http_status", 1),
            (.json(#"{"e":"a ban"}"#, status: 503), "http_status", 1),
            (.json(#"{"e":{"code":7}}"#, status: 403), "none", 1), (.json(#"{"e":{"code":7}}"#), "none", 1),
            (.json(#"{"e":{"code":7}}"#, status: 400), "http_status", 1),
            (.json("<p>busy", status: 400), "http_status", 1),
            (.items([1], #""e":"busy""#, headers: ["Retry-After": "0.01"]), "server_error", 2),
        ]
        for (reply, outcome, requests) in cases {
            let before = bench.targets.count
            bench.server.answer { _ in reply }
            #expect(try bench.failure()?.code.rawValue ?? "none" == outcome)
            #expect(bench.targets.count - before == requests)
        }
    }

    @Test(arguments: ["{}", #"{"data":[]}"#, #"{"data":{"state":"queued"}}"#, ""])
    func a202WithoutARecordIsTriedAgain(body: String) throws {
        let replies: [Reply] = [
            .json(body, status: 202, headers: ["Retry-After": "0.01"]), .json(#"{"data":[{"id":1}]}"#, status: 202),
        ]
        let fetched = try FetchBench("retries: 1", replies: replies).fetch()
        #expect(fetched.ids == [1] && fetched.problems.isEmpty && fetched.harvest.warnings.isEmpty)
    }

    @Test(arguments: ["", "where: {kind: a},"])
    func aPageWithoutAKeyUnlistsNothing(filter: String) throws {
        let pages = [#"[{"id":1,"kind":"a"}]"#, #""Slow down""#, "[]"]
        let bench = try FetchBench(filter + "paginate: {style: page, param: p}, incremental: {cursor: id, param: s}") {
            .json(#"{"data":\#(pages[$0.index])}"#)
        }
        let fetched = try bench.fetch()
        #expect(fetched.parts[0].coverage == .partial && fetched.parts[0].checkpoint == Checkpoint())
        #expect(fetched.harvest.warnings.contains { $0.contains("no record with a usable key") })
    }

    @Test(arguments: [("X-Next", false), ("X-Nxt", true)])
    func aPagingHeaderThatNeverComesIsAWarning(header: String, warns: Bool) throws {
        let replies: [Reply] = [.items([1], headers: ["X-Next": "b"]), .items([2])]
        let fetched = try FetchBench("paginate: {style: cursor, header: \(header), param: at}", replies: replies)
            .fetch()
        #expect(fetched.harvest.warnings.joined().contains(header) == warns)
    }

    @Test func aTagIsAlsoSentWithoutTheSuffixThatApacheAdds() {
        #expect(Validators(subject: "", entityTag: #""7a-gzip""#).conditions["If-None-Match"] == #""7a-gzip", "7a""#)
    }

    @Test func conditionsTellErrorsAndTombstones() throws {
        let feed = "entity: item, records: data, error: {status: {not: OK}}, deleted: {state: [spam, gone]}"
        let records = #"[{"id":1,"state":"spam"},{"id":2,"state":"open","value":"saw"},{"id":3,"value":"awl"}]"#
        let page = try MappedPage(
            feed: feed + ", where: {value: {not: {contains: wl}}}", #"{"status":"OK","data":\#(records)}"#)
        #expect(page.records == ["item(1) tombstone", "item(2) value=saw"])
        #expect(
            MappedPage.failure(feed: feed, #"{"status":"LIMIT","data":[]}"#).contains(
                #"server_error: the document fits `error`: {"status":"LIMIT""#))
    }

    @Test func aStepPicksTheFirstElementThatMatches() throws {
        let record = #"{"id":1,"tags":[{"k":2,"v":"no"},{"k":"a b","v":"yes"},{"k":"a b","v":"later"}]}"#
        let body = #"[3,{"rows":[],"n":1},{"rows":[\#(record)],"n":2},{"n":2,"rows":[{"id":9}]}]"#
        let page = try MappedPage(feed: "entity: item, records: '[n=2].rows', map: {value: 'tags[k=a b].v'}", body)
        #expect(page.records == ["item(1) value=yes"])
        #expect(MappedPage.failure(feed: "entity: item, records: '[n=3].rows'", body).contains("no such element"))
        let paths = ["a[b=c].d", #"a["b.c"="d]"]"#, #"[0=""]"#]
        #expect(try paths.map { try Path(parsing: $0).description } == paths)
        for text in ["a[b=]", "a[b==c]", "a[b='c']", "a[=c]", "a[b.c=d]"] {
            #expect(throws: Failure.self) { try Path(parsing: text) }
        }
    }

    @Test func onlyTheListItselfMayBeAbsent() throws {
        let feed = "entity: item, records: a.b"
        #expect(try MappedPage(feed: feed + ", absent_is_empty: true", #"{"a":{}}"#).records == [])
        #expect(MappedPage.failure(feed: feed + ", absent_is_empty: true", #"{"fault":1}"#).hasPrefix("bad_records"))
        #expect(MappedPage.failure(feed: feed, #"{"a":{}}"#).contains("`absent_is_empty: true`"))
    }
}
