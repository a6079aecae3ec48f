import Foundation
import SyncdJSONStream
import Testing

private struct Sample: Codable, Equatable {
    enum Kind: String, Codable { case plain }
    enum Choice: Codable, Equatable {
        case none
        case real(Double)
        case bytes([UInt8])
    }

    var text = "é \"/\n"
    var numbers: [Int64?] = [.max, nil, .min]
    var isOn = true
    var absent: String?
    var kind = Kind.plain
    var choices: [Choice] = [.none, .real(0.1 + 0.2), .real(1e300), .bytes([0, 255])]
    var counts = ["b": 1, "a": 2]
}

@Test func codingAgreesWithFoundation() throws {
    let ours = try JSONLiteral(encoding: Sample()).bytes
    #expect(try JSONDecoder().decode(Sample.self, from: Data(ours)) == Sample())
    #expect(JSONLiteral.decode(Sample.self, from: Array(try JSONEncoder().encode(Sample()))) == Sample())
    #expect(try JSONLiteral(encoding: Sample().counts).description == #"{"a":2,"b":1}"#)
}

@Test(arguments: ["", "{}", "[1", "[1.5]", "[null]", "[[1]]", "[300]"])
func anotherShapeDecodesToNothing(text: String) {
    #expect(JSONLiteral.decode([UInt8].self, from: Array(text.utf8)) == nil)
}
