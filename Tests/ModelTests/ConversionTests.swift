import SyncdJSONStream
import SyncdModel
import SyncdTestSupport
import Testing

/// What is served for a JSON value, or why it is refused.
func served(_ json: String, as type: AttributeType, _ change: (inout ValueReading) -> Void = { _ in }) -> String {
    var attribute = Attribute(name: "value", type: type)
    attribute.values = ["Herbivore", "Écureuil", "7", "a", "A"]
    var reading = ValueReading()
    change(&reading)
    do {
        return attribute.literal(for: try attribute.value(from: try JSONLiteral(parsing: json), reading: reading))
            .description
    } catch {
        return "refused: \(error)"
    }
}

private let accepted: [AttributeType: KeyValuePairs<String, String>] = [
    .text: ["3.10": #""3.10""#, "true": #""true""#, #""""#: #""""#, #"" a ""#: #"" a ""#, "null": "null"],
    .integer: [
        "9223372036854775807": "9223372036854775807", "-9223372036854775808": "-9223372036854775808", "5.0": "5",
        "1e3": "1000", #"" 5 ""#: "5", #""04""#: "4", #""+4""#: "4", #""""#: "null", "1200e-2": "12", "-0": "0",
        "9007199254740993.0": "9007199254740993", "0e99999999999999999999": "0", "0.05e2": "5",
        "1.000": "1", #""1.0""#: "1", #""1.0000""#: "1", #""0.000""#: "0", #""1234.000""#: "1234", #""1.0e3""#: "1000",
    ],
    .real: [
        #""32.3800""#: "32.38", "5e-324": "5e-324", "1.7976931348623157e308": "1.7976931348623157e+308",
        "0.30000000000000004": "0.30000000000000004", #"".5""#: "0.5", "1e22": "1e+22", "1e23": "1e+23",
    ],
    .boolean: [
        "1": "true", "0": "false", "true": "true", #""No""#: "false", #"" YES""#: "true", #""y""#: "true",
        #""0""#: "false", #""FALSE""#: "false", #""""#: "null",
    ],
    .enumeration: [
        #""HERBIVORE ""#: #""Herbivore""#, #""écureuil""#: #""Écureuil""#, "7": #""7""#, #""A""#: #""A""#,
        #""""#: "null",
    ],
    .date: [#""2024-02-29""#: #""2024-02-29""#, #""2024-02-29T00:00:00Z""#: #""2024-02-29""#],
    .json: [#"{"b":1.0,"a":[]}"#: #"{"a":[],"b":1.0}"#, #""x""#: #""x""#, #""""#: #""""#, "null": "null"],
]

@Test func valuesArriveWhole() {
    for (type, cases) in accepted {
        #expect(cases.map { served($0.key, as: type) } == cases.map(\.value))
    }
}

/// With words that the message must have.
private let refused: [AttributeType: KeyValuePairs<String, String>] = [
    .text: ["[1]": "the array [1] is not text", "{}": "`json`"],
    .integer: [
        "9223372036854775808": "too large", "-9223372036854775809": "too large", "1e19": "too large",
        "1e99999999999999999999": "too large", "1.5": "not a whole", "-1e-9": "not a whole",
        #""1,358""#: "`thousands`", #""many""#: "`nulls`", "true": "not an integer", #""0x10""#: "not an integer",
        #""1.200""#: #"whole number. If the point groups thousands, set `thousands: ".", decimal: ","`"#,
        #""-12.000""#: #"and if not, `decimal: "."`"#,
    ],
    .real: [
        "1e999": "too large", #""NaN""#: "not a real", #""1,5""#: "`decimal`", #""1e""#: "not a", #"".""#: "not a",
    ],
    .boolean: [
        "2": "not a boolean", #""on""#: "yes or no, y or n", #""yep""#: "not a boolean", "0.5": "not a boolean",
    ],
    .enumeration: [#""Fish\u001b""#: #""Fish\u001b" is not one of Herbivore, Écureuil"#],
    .timestamp: [
        "1700000000": "`format`", #""03/04/2025""#: "`format`", "1700000000000": "epoch_ms",
        #""04032025""#: "%d%m%Y", "2025030410": #""%Y%m%d%H"` in the map, and if it counts seconds"#,
        #""2023-02-29T00:00:00Z""#: "does not exist", #""2025-01-01T24:00:01""#: "does not exist",
        #""0000-01-01T00:00+01:00""#: "outside the years", #""2025-01-01T10:00 CET""#: "`zone`",
    ],
    .date: [#""2025-07-29T10:00:00Z""#: "more than a date", #""2025-13-01""#: "does not exist"],
]

@Test func whatWouldLoseInformationIsRefusedWithItsCause() {
    for (type, cases) in refused {
        for (json, words) in cases {
            let result = served(json, as: type)
            #expect(result.hasPrefix("refused") && result.contains(words), "\(json) as \(type)")
        }
    }
}

@Test func marksMustStandWhereTheyBelong() {
    let german = [#""1.234.567,5""#, #""-1,5""#, #""1.5""#, #""1234.567""#, "1.5"].map { json in
        served(json, as: .real) { ($0.thousands, $0.decimal) = (".", ",") }.prefix(9)
    }
    #expect(german == ["1234567.5", "-1.5", "refused: ", "refused: ", "1.5"])
    let english = [#""1,358""#, #""12,34,567""#, #""1,5""#, #"",358""#].map { json in
        served(json, as: .integer) { $0.thousands = "," }.prefix(7)
    }
    #expect(english == ["1358", "1234567", "refused", "refused"])
}

@Test func theOptionThatAHintNamesSettlesThePoint() {
    #expect(served(#""1.000""#, as: .integer) { ($0.thousands, $0.decimal) = (".", ",") } == "1000")
    #expect(served(#""1.000""#, as: .integer) { $0.decimal = "." } == "1")
}

@Test func marksThatLookAlikeReadAlike() {
    let french = [#""1 234,5""#, #""1\u00a0234,5""#, #""1\u202f234,5""#, #""\u22121\u2009234,5""#]
    for mark in [" ", "\u{a0}"] {
        let results = french.map { json in served(json, as: .real) { ($0.thousands, $0.decimal) = (mark, ",") } }
        #expect(results == ["1234.5", "1234.5", "1234.5", "-1234.5"])
    }
    #expect(served(#""0,500""#, as: .integer) { $0.thousands = "," }.contains("do not fit"))
    #expect(served(#""1’234'567""#, as: .integer) { $0.thousands = "'" } == "1234567")
    let misfit = served(#""1.234,5""#, as: .real) { $0.decimal = "," }
    #expect(misfit.hasSuffix(#"the map, which has no `thousands` and `decimal: ","`."#))
}

@Test(arguments: [
    (#""20250304""#, "%Y%m%d", "04T00:00:00"), ("20250304", "%Y%m%d", "04T00:00:00"), ("202503", "%Y%m", "01T00:00:00"),
    ("202503041015", "%Y%m%d%H%M", "04T10:15:00"), (#""20250304101530""#, "%Y%m%d%H%M%S", "04T10:15:30"),
])
func aDateWithoutMarksIsToldItsPattern(json: String, pattern: String, rest: String) {
    let refusal = served(json, as: .timestamp)
    #expect(refusal.contains("`format: \"\(pattern)\"`") && !refusal.contains("epoch"))
    #expect(served(json, as: .timestamp) { $0.timeFormat = .pattern(pattern) } == "\"2025-03-\(rest).000000Z\"")
}

@Test func trimComesBeforeNulls() {
    let results = [#"" n/a ""#, #""\u00a0é\n""#, "-999", #""N/A""#].map { json in
        served(json, as: .text) { ($0.trims, $0.nulls) = (true, ["n/a", "-999"]) }
    }
    #expect(results == ["null", #""é""#, "null", #""N/A""#])
}

@Test func realsAreTheNearestDouble() throws {
    var random = SeededGenerator(seed: 2)
    let real = Attribute(name: "value", type: .real)
    let wrong = try (0..<5000).map { index in
        "\(random.next() >> (index % 64)).\(random.next() % 1000)e\(Int.random(in: -30...30, using: &random))"
    }.filter { try real.value(fromText: $0) != Double($0).map(Value.real) }
    #expect(wrong == [])
}

@Test func aStoredValueConvertsOnlyIfNothingIsLost() {
    let cases: [(Value, AttributeType, AttributeType, Value?)] = [
        (.integer(7), .integer, .text, Value("7")), (.integer(1), .boolean, .text, Value("true")),
        (.integer(1), .boolean, .integer, .integer(1)), (.real(2.5), .real, .integer, nil),
        (.integer(1 << 53 + 1), .integer, .real, nil), (Value("x"), .text, .json, Value("\"x\"")),
        (Value("[1]"), .json, .text, Value("[1]")),
        (Value("2025-01-02"), .date, .timestamp, Value("2025-01-02T00:00:00.000000Z")),
    ]
    let results = cases.map { value, old, new, _ in
        try? Attribute(name: "a", type: new).value(converting: value, from: Attribute(name: "a", type: old))
    }
    #expect(results == cases.map(\.3))
}
