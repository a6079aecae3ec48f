import Foundation
import SyncEngine
import SyncdBytes
import SyncdConfiguration
import SyncdHashing
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// Its feeds use every option of mapping, on short names that the fuzzer soon finds.
let sampleConfiguration = lastingConfiguration(
    """
    entities:
      a:
        key: id
        unique: [t]
        search: [t]
        expire: {attribute: w, after: 30d}
        attributes: {id: integer, t: text, r: real, f: boolean, w: timestamp, d: date, j: json,
                     e: {type: enum, values: [x, É]}}
        relationships:
          b: {to: b, many: true, inverse: a, delete: cascade, min: 2, max: 3}
          p: {to: a, inverse: k}
          k: {to: a, many: true, ordered: true}
      b:
        key: [a, c]
        attributes: {n: {type: text, required: true}}
        relationships: {a: {to: a}, c: {to: c}}
      c: {key: id, attributes: {id: text, j: json}}
    feeds:
      plain: {url: feed.json, entity: a}
      lines: {url: feed.json, entity: a, format: ndjson, deleted: x, error: y, on_reject: fail}
      columns: {url: feed.json, entity: a, records: d, columns: true, on_reject: clear, encoding: latin1}
      loads:
        url: http://localhost/
        error: "y[*].t"
        null_is_empty: true
        incremental: {cursor: w, param: since}
        load:
          - {entity: c, records: "d.*", map: {id: $key, j: "k[*].*"}, where: {t: {not: [1, x]}}}
          - entity: a
            records: "d[*].k"
            map:
              t: $parent.t
              r: {thousands: ".", decimal: ",", nulls: ["-"]}
              w: {format: epoch_ms}
              j: {split: ", ", trim: true}
              p: {by: t, create: false}
              k: {split: ";", create: true}
              b: {path: "b.*", map: {n: $parent.t, c: {path: ., map: {id: $key, j: $index}}}}
    """)

private let spoolDirectory = NSTemporaryDirectory()

struct Mapped: Equatable {
    var records: [[UInt8]] = []
    var summary: PageSummary?
    var failure: Failure.Code?
}

/// Each feed must refuse what is not JSON, spool whole keys, and do the same wherever its window ends.
func fuzzMapper(_ input: [UInt8]) throws {
    let configuration = try sampleConfiguration.get()
    let firstWindow = 4096
    let padding = max(firstWindow - Int(input.withSlice { Digest.of($0) } % UInt64(input.count + 1)), 2)
    for feed in configuration.feeds {
        let mapped = try map(input, feed: feed, model: configuration.model)
        // Spaces in front would hide the first bytes, which tell the encoding.
        guard !input.prefix(2).contains(0), input.first ?? 0 < 0xef, !input.contains(UInt8(ascii: "<")) else {
            continue
        }
        let moved = try map([UInt8](repeating: 0x20, count: padding) + input, feed: feed, model: configuration.model)
        check(mapped == moved, "\(feed.name) maps something else after \(padding) spaces")
        guard feed.mapping.format == nil, feed.mapping.encoding != .windows1252 else { continue }
        let isJSON = input.withSlice { (try? JSONDocument().read($0)) != nil }
        check(isJSON ? mapped.failure != .badDocument : mapped.failure != nil, "\(feed.name) misjudges the text")
    }
}

/// By feed. A mapper serves page after page, even after one has failed, and libFuzzer calls on one thread.
nonisolated(unsafe) private var mappers: [String: PageMapper] = [:]

private func mapper(for feed: Feed, model: Model) throws -> PageMapper {
    if let known = mappers[feed.name] { return known }
    let wanted = try ["n", "d[1].t", "$last.id"].map { try Path(parsing: $0) }
    let made = PageMapper(feed: feed, model: model, now: 1_750_000_000_000_000, wanted: wanted, cancellation: nil)
    mappers[feed.name] = made
    return made
}

func map(_ body: [UInt8], feed: Feed, model: Model) throws -> Mapped {
    let mapper = try mapper(for: feed, model: model)
    let spool = Spool(directory: spoolDirectory)
    var mapped = Mapped()
    do {
        mapped.summary = try mapper.map(Page(body: ArraySource(body)), into: spool)
    } catch {
        check(!error.description.utf8.contains { $0 < 0x20 }, "a message has a control character")
        return Mapped(failure: error.code)
    }
    let texts = mapper.usage.warnings + spool.problems.map { $0.message + ($0.path ?? "") }
    check(!texts.joined().utf8.contains { $0 < 0x20 }, "a message has a control character")
    var reader = SpoolReader(spool)
    var (offset, depth) = (0, 0)
    while offset < reader.end {
        let record = try reader.record(at: offset)
        var key = ByteReader(record.key)
        let isWhole = model.keyColumns(of: record.entity).allSatisfy { _ in key.value() != .null }
        check(isWhole && key.isAtEnd && !key.isDamaged, "the key at \(record.path.string) is not whole")
        check(record.depth >= depth - 1, "the record before \(record.path.string) has nothing that encloses it")
        mapped.records.append(record.path.array + record.key + record.body)
        (offset, depth) = (record.end, record.depth)
    }
    check(depth == 0, "the last record has nothing that encloses it")
    return mapped
}
