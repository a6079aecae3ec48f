import SyncdBytes
import SyncdJSONStream
import SyncdTestSupport
import Testing

/// Reads a whole document through a cursor, step by step or as one value.
private func read(_ bytes: [UInt8], window: Int, stepwise: Bool) throws -> JSONLiteral {
    let cursor = JSONCursor(ArraySource(bytes), largestRead: window)
    func walk() throws -> JSONLiteral {
        let kind = try cursor.peek()
        guard stepwise, kind == .array || kind == .object else { return JSONLiteral(try cursor.read(keeping: .all)) }
        try cursor.enter()
        var elements: [JSONLiteral] = []
        var members: [JSONLiteral.Member] = []
        while kind == .array, try cursor.nextElement() { elements.append(try walk()) }
        while kind == .object, let name = try cursor.nextMember()?.text {
            members.append(.init(name: name, value: try walk()))
        }
        return kind == .array ? .array(elements) : .object(members)
    }
    let value = try walk()
    try cursor.endDocument()
    return value
}

private func randomValue(depth: Int, _ random: inout SeededGenerator) -> JSONLiteral {
    func text() -> String {
        let pieces = ["a", "plain text of some length", "\"", "\\", "\n", "\0", "é", "€", "😀", "/", "\u{7f}"]
        return (0..<Int.random(in: 0...4, using: &random)).compactMap { _ in pieces.randomElement(using: &random) }
            .joined()
    }
    let size = Int.random(in: 0...4, using: &random)
    switch Int.random(in: 0..<(depth == 0 ? 4 : 7), using: &random) {
    case 0: return .null
    case 1: return .boolean(size < 2)
    case 2: return .number(["0", "-0.50", "1e+10", "123456789012345678901234567890", "7E-2"][size])
    case 3: return .string(text())
    case 4: return .array((0..<size).map { _ in randomValue(depth: depth - 1, &random) })
    default: return .object((0..<size).map { _ in .init(name: text(), value: randomValue(depth: depth - 1, &random)) })
    }
}

@Test func whatIsWrittenReadsBackThroughAnyWindow() throws {
    for seed in 0..<200 as Range<UInt64> {
        var random = SeededGenerator(seed: seed)
        let value = randomValue(depth: 4, &random)
        #expect(try JSONLiteral(parsing: value.bytes) == value, "seed \(seed)")
        for (window, stepwise) in [(1, false), (3, true), (7, false), (4096, true)] {
            #expect(try read(value.bytes, window: window, stepwise: stepwise) == value, "seed \(seed)")
        }
    }
}

private let faults: [([UInt8], String)] =
    [
        ("[1,,2]", "expected a value but found ',' at line 1, column 4"),
        ("[1,]", "expected a value but found ']' at line 1, column 4"),
        ("{\"é\": NaN}", "expected a value but found 'NaN' at line 1, column 7"),
        ("{\"a\":1,}", "expected a name in double quotes but found '}' at line 1, column 8"),
        ("{\r\n\"a\" 1}", "expected ':' but found '1' at line 2, column 5"),
        ("[1}", "expected ',' or ']' but found '}' at line 1, column 3"),
        ("{\"a\":1]", "expected ',' or '}' but found ']' at line 1, column 7"),
        ("[01]", "a number is malformed at line 1, column 3"),
        ("[1.]", "a number is malformed at line 1, column 4"),
        ("[\"\\x\"]", "a string has an invalid escape at line 1, column 3"),
        ("[\"\\u12g4\"]", "a string has an invalid escape at line 1, column 3"),
        ("[\"\t\"]", "a string has an unescaped control character (byte 0x09) at line 1, column 3"),
        ("{} x", "found 'x' after the end of the value at line 1, column 4"),
        ("[1]\0", "found byte 0x00 after the end of the value at line 1, column 4"),
        (String(repeating: "[", count: 513), "arrays and objects nest deeper than 512 levels at line 1, column 513"),
    ].map { (Array($0.0.utf8), $0.1) }
    + [[0xe9, 0x20], [0xc0, 0x80], [0xe0, 0x9f, 0x80], [0xed, 0xa0, 0x80], [0xf4, 0x90, 0x80, 0x80], [0x80]].map {
        (bytes: [UInt8]) in
        ([0x22] + bytes + [0x22], "byte 0x\(String(bytes[0], radix: 16)) is not valid UTF-8 at line 1, column 2")
    }

@Test func aFaultIsNamedAndPlacedTheSameHoweverTheTextIsRead() {
    for (bytes, expected) in faults {
        var errors = [#expect(throws: JSONError.self) { try JSONLiteral(parsing: bytes) }]
        for (window, stepwise) in [(1, false), (1, true), (4096, false), (4096, true)] {
            errors.append(#expect(throws: JSONError.self) { try read(bytes, window: window, stepwise: stepwise) })
        }
        #expect(Set(errors.map { $0?.description }) == [expected])
    }
}

@Test func everyPrefixOfADocumentIsCut() {
    let whole = Array(#"{"a": [true, null, -1.5e+3, "é😀\u00e9\n"], "b": {"c": false}}"#.utf8)
    for length in 1..<whole.count {
        let error = #expect(throws: JSONError.self) { try read(Array(whole[..<length]), window: 5, stepwise: false) }
        #expect(error?.fault == .cut, "\(length) bytes")
    }
}

@Test func nestingUpToTheLimitPasses() throws {
    let text = String(repeating: "[", count: 512) + String(repeating: "]", count: 512)
    #expect(try JSONLiteral(parsing: text).description == text)
}

@Test func onlyNamedMembersAreKeptAndTheLastOfTwoCounts() throws {
    let names = NameTable(["id", "a_long_name_1", "a_long_name_2", ""].map { Array($0.utf8) }, keepsOthers: false)
    let text = #"{"id":1, "x":{"id":2,"y":[[3]]}, "a_long_name_2":[{"":4,"z":5}], "a_long_name_3":6, "\u0069d":7}"#
    let cursor = JSONCursor(ArraySource(Array(text.utf8)), largestRead: 2)
    let value = try cursor.read(keeping: names)
    #expect(JSONLiteral(value).description == #"{"id":1,"a_long_name_2":[{"":4}],"id":7}"#)
    #expect([0, 1, 2].map { value.member($0)?.raw.string } == ["7", nil, #"[{"":4,"z":5}]"#])
    withExtendedLifetime(cursor) {}
}
