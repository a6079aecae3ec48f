import SyncdBytes
import SyncdConfiguration
import SyncdHTTPClient
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

@testable import SyncEngine
@testable import SyncdQueryServer

func fuzzPath(_ input: [UInt8]) {
    guard let path = try? Path(parsing: String(decoding: input, as: UTF8.self)) else { return }
    check((try? Path(parsing: path.description)) == path, "\(path) reads back as another path")
}

private let zones = ["Europe/Dublin", "Pacific/Apia", "Australia/Lord_Howe"].map { try? Zone(named: $0) }

/// The input is a value, and may go on with `|` and a pattern. The value is also read as each other type.
func fuzzTimestamp(_ input: [UInt8]) {
    let parts = input.split(separator: UInt8(ascii: "|"), maxSplits: 1, omittingEmptySubsequences: false)
        .map { String(decoding: $0, as: UTF8.self) }
    var reading = ValueReading()
    reading.zone = zones[input.count % zones.count]
    for format in [nil, .epochSeconds, parts.dropFirst().first.map(ValueReading.TimeFormat.pattern)] {
        reading.timeFormat = format
        _ = try? Attribute(name: "day", type: .date).value(fromText: parts[0], reading: reading)
        guard let moment = Timestamp.parse(parts[0], reading: reading) else { continue }
        check(Timestamp.parse(Timestamp.format(moment)) == moment, "\(moment) reads back as another moment")
    }
    for type in AttributeType.allCases {
        let attribute = Attribute(name: "value", type: type)
        guard let value = try? attribute.value(fromText: parts[0]) else { continue }
        check((try? attribute.value(from: attribute.literal(for: value))) == value, "\(value) is served as another")
        if case .real(let number) = value, let expected = Double(parts[0]) { check(number == expected, "not nearest") }
        if type == .integer, let expected = Int64(parts[0]) { check(value == .integer(expected), "not exact") }
    }
}

private let querySchema = sampleConfiguration.map { QuerySchema($0.model) }

/// The input is the query string of `GET /a`.
func fuzzGrammar(_ input: [UInt8]) throws {
    let parser = QueryParser(schema: try querySchema.get())
    _ = try? parser.query(of: "a", SyncdQueryServer.Parameter.list(in: input[...]))
}

func fuzzLink(_ input: [UInt8]) {
    let header = String(decoding: input, as: UTF8.self)
    guard let next = LinkHeader.next(in: ["Link": header]) else { return }
    check(
        Array(header.utf8).withSlice { bytes in bytes.indices.contains { bytes.has(Array("<\(next)>".utf8), at: $0) } },
        "the header has no link to \(next)")
}

func fuzzConfiguration(_ input: [UInt8]) {
    guard let configuration = try? Configuration.parse(input, path: "syncd.yaml") else { return }
    for feed in configuration.feeds {
        _ = PageMapper(feed: feed, model: configuration.model, now: 0, wanted: [], cancellation: nil)
    }
}
