import Testing

/// Lists long enough to be scanned on a second thread.
@Suite struct LongListTests {
    private static let count = 12_000
    private static let padding = String(repeating: "x", count: 200)

    private static func records(replacing odd: [Int: String] = [:]) -> [String] {
        (0..<count).map { odd[$0] ?? #"{"skip":[{"id":0}],"pad":"\#(padding)","id":\#($0),"value":"v\n\#($0)"}"# }
    }

    @Test(arguments: [false, true])
    func everyRecordComesOnceInItsPlace(asLines: Bool) throws {
        let large = String(repeating: "y", count: 300_000)
        let odd = [6000: #"{"id":6000,"value":"\#(large)"}"#, 6001: #"{"id":"no"}"#, 11_999: "7"]
        let records = Self.records(replacing: odd)
        let page = try MappedPage(
            feed: "entity: item, format: \(asLines ? "ndjson" : "json")",
            asLines ? records.joined(separator: "\r\n") : "[\(records.joined(separator: ", "))]")
        let kept = (0..<Self.count).filter { $0 != 6001 && $0 != 11_999 }
        #expect(page.records.elementsEqual(kept.map { "item(\($0)) value=\($0 == 6000 ? large : "v\n\($0)")" }))
        #expect(page.paths.elementsEqual(kept.map { "[\($0)]" }))
        #expect(page.problems == ["bad_value [6001].id", "missing_key [11999].id"])
    }

    @Test func whatFollowsTheListIsStillChecked() {
        let list = Self.records().joined(separator: ",\n")
        #expect(MappedPage.failure(#"{"data":[\#(list)],"a":}"#).contains("found '}' at line \(Self.count),"))
        #expect(MappedPage.failure(#"{"data":[\#(list)"#).contains("cut short"))
    }

    @Test func theEarlierOfTwoFaultsIsReported() {
        func failure(_ odd: [Int: String]) -> String {
            let lines = Self.records(replacing: odd).joined(separator: "\n")
            return MappedPage.failure(feed: "entity: item, format: ndjson, on_reject: fail", lines)
        }
        #expect(failure([6000: "{}", 6001: "{,"]).contains("at [6000].id"))
        #expect(failure([6000: "{,", 6001: "{}"]).contains("at line 6001, column 2"))
        #expect(failure([5000: "{}"]).hasPrefix("rejected"))
    }
}
