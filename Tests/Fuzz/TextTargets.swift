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
    if let asked = try? Timestamp.asked(parts[0], now: 0) { check(Timestamp.range.contains(asked), "out of range") }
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

/// The input is a `Link` header, and is also read as each of those that tell of a rate limit.
func fuzzLink(_ input: [UInt8]) {
    let header = String(decoding: input, as: UTF8.self)
    let limits = RateLimitHeaders([
        "RateLimit": header, "Retry-After": header, "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": header,
    ])
    check(
        limits.remaining == 0 && limits.reset ?? .zero >= .zero && limits.retryAfter ?? .zero >= .zero,
        "a negative wait")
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

/// The input is the text of a URL's path, a parameter, a header and a body, and after `|` a parent's value.
func fuzzPlaceholders(_ input: [UInt8]) {
    let parts = input.split(separator: UInt8(ascii: "|"), maxSplits: 1, omittingEmptySubsequences: false)
        .map { String(decoding: $0, as: UTF8.self) }
    let (text, url) = (JSONLiteral.string(parts[0]), JSONLiteral.string("http://a/" + parts[0]))
    let yaml = """
        entities: {a: {key: name, attributes: {name: text}}, b: {key: id, attributes: {id: integer}}}
        feeds:
          a: {url: 'http://a', entity: a}
          b: {for_each: a, entity: b, url: \(url), query: {q: \(text)}, headers: {h: \(text)}, method: POST, body: [\(text)]}
        """
    guard let options = (try? Configuration.parse(Array(yaml.utf8), path: "syncd.yaml"))?.feeds.last?.request else {
        return
    }
    check(options.location.template.description == url.scalarText, "the template reads back as other text")
    var bindings = Bindings(now: 0, zone: zones[input.count % zones.count])
    bindings.values[.parent("name")] = .column(Value(parts.last ?? ""), Attribute(name: "name", type: .text))
    guard let request = try? PageRequest(options, bindings: bindings).filled() else { return }
    check(request.url.origin == "http://a", "a value has changed the origin")
    check(request.openHeaders.fields.allSatisfy(\.isSendable), "a value has broken a header")
}
