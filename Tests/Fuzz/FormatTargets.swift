import SyncEngine
import SyncdConfiguration
import SyncdModel

private let formatConfiguration = lastingConfiguration(
    """
    entities:
      a:
        key: id
        attributes: {id: integer, t: text, j: json}
        relationships: {k: {to: c, many: true}}
      c: {key: id, attributes: {id: text}}
    feeds:
      csv_named: {url: feed, entity: a, format: csv, map: {j: ., k: {split: " ", create: true}}}
      csv_placed: {url: feed, entity: a, header_row: none, encoding: shift_jis, map: {id: "[0]", t: "[1]"}}
      csv_stated: {url: feed, entity: a, header_row: 2, delimiter: ";", map: {id: $index}}
      xml_rows:
        url: feed
        entity: a
        format: xml
        records: r.d
        map: {id: "@i", t: "p:t[0]", j: "t[*]", k: {path: "k[*]", map: {id: "#text"}}}
      xml_whole: {url: feed, entity: a, format: xml, error: "r.e[@i=1]", map: {id: $index, j: .}}
      nan_lines: {url: feed, entity: a, format: ndjson, nan_is_null: true}
    """)

/// Each feed whose name starts so must spool whole keys or fail, and a mapper must keep nothing from page to page.
func fuzzFormat(_ name: String, _ input: [UInt8]) throws {
    let configuration = try formatConfiguration.get()
    // A line of seeds cannot hold a line break.
    let body = input.map { $0 == UInt8(ascii: "~") ? 0x0a : $0 }
    for feed in configuration.feeds where feed.name.hasPrefix(name) {
        let first = try map(body, feed: feed, model: configuration.model)
        let second = try map(body, feed: feed, model: configuration.model)
        check(first == second, "\(feed.name) maps the same text in two ways")
    }
}
