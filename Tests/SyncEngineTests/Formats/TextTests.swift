import SyncEngine
import SyncdBytes
import SyncdLocalStore
import SyncdModel
import Testing

@Suite struct TextTests {
    private func value(_ bytes: [UInt8], charset: String, options: String = "") throws -> [String] {
        try MappedPage(feed: "entity: item, \(options)", "") {
            $0.body = ArraySource(Array(#"{"id":1,"value":""#.utf8) + bytes + #""}"#.utf8)
            $0.contentType = "application/json; charset=\(charset)"
        }.records
    }

    @Test(
        arguments: [
            ("koi8-r", [0xf1], "Я"), ("iso-8859-1", [0x80, 0x81, 0xe9], "€\u{81}é"),
            ("Shift_JIS", [0x82, 0xa0, 0x5c, 0x5c], "あ\\"),
            ("us-ascii", [0xc3, 0xa9], "é"), ("binary", [0xc3, 0xa9], "é"), ("utf-16", [0xc3, 0xa9], "é"),
            ("koi8-r//IGNORE", [0xc3, 0xa9], "é"),
        ] as [(String, [UInt8], String)])
    func theServersCharsetIsRead(charset: String, bytes: [UInt8], text: String) throws {
        #expect(try value(bytes, charset: charset) == ["item(1) value=\(text)"])
    }

    @Test func utf16NeedsNoSettingAndMayBeCutAnywhere() throws {
        let value = String(repeating: "€😀", count: 30_000)
        let units = Array(#"{"id":1,"value":"\#(value)"}"#.utf16)
        let little = units.flatMap { [UInt8($0 & 0xff), UInt8($0 >> 8)] }
        let big = units.flatMap { [UInt8($0 >> 8), UInt8($0 & 0xff)] }
        for bytes in [[0xff, 0xfe] + little, [0xfe, 0xff] + big, little, big] {
            let page = try MappedPage(feed: "entity: item, encoding: latin1", "") { $0.body = ArraySource(bytes) }
            #expect(page.records == ["item(1) value=\(value)"])
        }
    }

    @Test func anXMLDeclarationCountsWhereTheServerIsSilent() throws {
        let body =
            Array("<?xml version='1.0' encoding = \"windows-1251\"?><r><id>1</id><value>".utf8) + [0xdf]
            + "</value></r>".utf8
        let records = try ["text/xml", "text/xml;charset=latin1"].flatMap { type in
            try MappedPage(feed: "entity: item, records: r", "") {
                ($0.body, $0.contentType) = (ArraySource(body), type)
            }.records
        }
        #expect(records == ["item(1) value=Я", "item(1) value=ß"])
    }

    @Test(arguments: [
        ("format: csv", "id,value\n1,", #"not UTF-8 at row 2, column "value""#),
        ("format: csv", "id,", "not UTF-8 at row 1"),
        ("format: xml, records: r", "<r>\n", "not UTF-8 at line 2"),
        ("encoding: euc-kr", "[\n\"", "not valid EUC-KR at line 2"),
    ])
    func bytesOutsideTheCharsetFailWithTheirPlace(options: String, start: String, words: String) {
        let failure = MappedPage.failure(feed: "entity: item, \(options)", "") {
            $0.body = ArraySource(Array(start.utf8) + [0xe9] + " and more".utf8)
        }
        #expect(failure.contains(words) && failure.contains("`encoding"), "\(failure)")
    }

    @Test(arguments: ["NaN", "nan", "-Infinity", "+inf"]) func aBareNaNIsNullOnlyOnRequest(word: String) throws {
        let body = #"[{"id":1e0,"value":\#(word)},{"id":-2,"value":"\" NaN"}]"#
        #expect(MappedPage.failure(feed: "entity: item", body).contains("`nan_is_null: true`"))
        let page = try MappedPage(feed: "entity: item, nan_is_null: true", body)
        #expect(page.records == ["item(1) value=null", "item(-2) value=\" NaN"])
    }

    @Test func aBadLineOfNDJSONIsNamed() throws {
        let page = try MappedPage(feed: "entity: item, format: ndjson", "{\"id\":1}\r\n\r\n \n{\"id\":\"x\"}\n") {
            $0.label = "page 2"
        }
        #expect(
            page.problems == ["bad_value [1].id"] && page.spool.problems[0].message.hasPrefix("page 2, line 4: \"x\""))
    }

    /// Each is `{"data":[{"id":1,"x":"aaa…"}]}` with 300,000 letters, so that the output comes in several pieces.
    @Test(arguments: [
        ("br", "5bf9930440a026477e9ca44fda82b624b0b6564e22ca83859c8ecaf2998b04288e69e4c6224a7c3e"),
        (
            "zstd",
            "28b52ffd0068fc0000b87b2264617461223a5b7b226964223a312c2278223a22610100cdff73d0040200106165000020227d5d7d0100f3131d0001"
        ),
    ])
    func aCompressedResponseIsReadOnlyIfWhole(coding: String, hex: String) throws {
        let digits = Array(hex)
        let bytes = stride(from: 0, to: digits.count, by: 2).compactMap {
            UInt8(String(digits[$0...$0 + 1]), radix: 16)
        }
        func bench(_ body: [UInt8]) throws -> FetchBench {
            try FetchBench(replies: [Reply(headers: ["Content-Encoding": coding], body: body)])
        }
        #expect(try bench(bytes).fetch().ids == [1])
        for body in [Array(bytes.dropLast()), bytes + [7], []] {
            #expect(try bench(body).failure()?.code == .compression)
        }
    }
}
