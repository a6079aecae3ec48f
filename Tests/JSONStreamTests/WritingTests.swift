import SyncdBytes
import SyncdJSONStream
import SyncdTestSupport
import Testing

private func written(_ write: (inout ByteBuffer) throws -> Void) rethrows -> String {
    var buffer = ByteBuffer()
    try write(&buffer)
    return buffer.slice.string
}

@Test func numbersAreAsShortAsReadsBack() {
    let cases: [(Double, String)] = [
        (5, "5"), (-0.0, "0"), (0.1 + 0.2, "0.30000000000000004"), (-122.4194, "-122.4194"), (0.0001, "0.0001"),
        (1e21, "1e+21"), (1e15, "1000000000000000"), (.leastNonzeroMagnitude, "5e-324"), (.infinity, "null"),
        (.nan, "null"),
    ]
    #expect(cases.map { number, _ in written { $0.appendJSONNumber(number) } } == cases.map(\.1))
    let integers: [Int64] = [0, 9, 10, -1, .min, .max, 1_000_000_000_000_000_000]
    #expect(integers.map { number in written { $0.appendJSONNumber(number) } } == integers.map { String($0) })
}

@Test func integersOfEveryLengthAgreeWithTheStandardLibrary() {
    var random = SeededGenerator(seed: 2)
    let powers = sequence(first: 1 as Int64) { $0 < .max / 10 ? $0 * 10 : nil }
    var integers: [Int64] = powers.flatMap { [$0 - 1, $0, $0 + 1, -$0] }
    for step: Int64 in 0..<10000 {
        integers += [step * 10001, Int64(truncatingIfNeeded: random.next()) >> (step % 64)]
    }
    #expect(integers.filter { number in written { $0.appendJSONNumber(number) } != String(number) } == [])
}

@Test func anEscapeIsFoundAtEveryPlace() {
    for length in 0..<26 {
        for place in 0...length {
            let (before, after) = (String(repeating: "a", count: place), String(repeating: "b", count: length - place))
            #expect(written { $0.appendJSONString(before + "\n" + after) } == #""\#(before)\n\#(after)""#)
        }
    }
}

@Test func theQuickWayForFewDecimalsAgreesWithTheStandardLibrary() {
    var random = SeededGenerator(seed: 1)
    let numbers = (0..<20000).map { index in
        Double(Int64(truncatingIfNeeded: random.next()) >> (index % 50 + 12)) / [10, 1e3, 1e6, 1e7, 3][index % 5]
    }
    let wrong = numbers.filter { number in
        number != number.rounded() && written { $0.appendJSONNumber(number) } != number.description
    }
    #expect(wrong == [])
}

@Test func stringsEscapeOnlyWhatTheyMust() {
    let text = "a long plain start é/\u{7f}\"\\\n\t\u{1f}\0 and a long plain end"
    #expect(
        written { $0.appendJSONString(text) }
            == "\"a long plain start é/\u{7f}" + #"\"\\\n\t\u001f\u0000 and a long plain end""#)
}

@Test func canonicalTextForgetsSpellingAndOrder() throws {
    let canonical = CanonicalJSON()
    let cases = [
        #" { "b" : [ 1.10, {"z":1,"a":{}} ], "a" : 1, "\u0061" : 2 } "#: #"{"a":2,"b":[1.10,{"a":{},"z":1}]}"#,
        #"["\u00e9\/\ud83d\ude00\u000A", 1E5, []]"#: #"["é/😀\n",1E5,[]]"#,
        #"{"é":1,"z":2,"":3,"z":4}"#: #"{"":3,"z":4,"é":1}"#,
    ]
    for (text, expected) in cases {
        #expect(try written { output in try text.withSlice { try canonical.append($0, to: &output) } } == expected)
    }
    for text in [#"["\ud83d"]"#, #"{"\ude00":1}"#, #""\ud83d\u0041""#] {
        let error = #expect(throws: JSONError.self) {
            try written { output in try text.withSlice { try canonical.append($0, to: &output) } }
        }
        #expect(error?.fault == .halfSurrogate)
    }
}
