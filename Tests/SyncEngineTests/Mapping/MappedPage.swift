import Foundation
import SyncEngine
import SyncdBytes
import SyncdConfiguration
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// One page, mapped under a configuration whose last feed has these options.
struct MappedPage {
    static let now = Timestamp.parse("2025-06-01") ?? 0
    static let items = "item: {key: id, attributes: {id: integer, value: text}}"

    /// A line for each record in the spool, such as `item(1) value=a tags=[+2,3]`, indented by its depth.
    /// A `+` marks a link to a nested record.
    let records: [String]
    let paths: [String]
    let summary: PageSummary
    let spool = Spool(directory: NSTemporaryDirectory())
    let mapper: PageMapper
    private let model: Model

    /// As `code path`.
    var problems: [String] { spool.problems.map { "\($0.code) \($0.path ?? "")" } }

    init(
        _ entities: String = items, feed options: String, wanted: [String] = [], _ body: String,
        page change: (inout Page) -> Void = { _ in }
    ) throws {
        let yaml = "entities: {\(entities)}\nfeeds: {feed: {url: 'http://localhost/', \(options)}}"
        let configuration = try Configuration.parse(Array(yaml.utf8), path: "syncd.yaml")
        model = configuration.model
        mapper = PageMapper(
            feed: configuration.feeds[configuration.feeds.count - 1], model: configuration.model, now: Self.now,
            wanted: try wanted.map { try Path(parsing: $0) }, cancellation: nil)
        var page = Page(body: ArraySource(Array(body.utf8)))
        change(&page)
        summary = try mapper.map(page, into: spool)
        (records, paths) = try Self.contents(of: spool, model: model)
    }

    /// The records of a further page.
    func next(_ page: Page) throws -> [String] {
        let spool = Spool(directory: NSTemporaryDirectory())
        _ = try mapper.map(page, into: spool)
        return try Self.contents(of: spool, model: model).records
    }

    private static func contents(of spool: Spool, model: Model) throws -> (records: [String], paths: [String]) {
        var (records, paths): ([String], [String]) = ([], [])
        var reader = SpoolReader(spool)
        var offset = 0
        while offset < reader.end {
            let record = try reader.record(at: offset)
            records.append(line(for: record, of: model.entities[record.entity]))
            paths.append(record.path.string)
            offset = record.end
        }
        return (records, paths)
    }

    /// Why the page fails.
    static func failure(
        feed options: String = "entity: item, records: data", _ body: String, page: (inout Page) -> Void = { _ in }
    ) -> String {
        do {
            return "no failure: \(try MappedPage(feed: options, body, page: page).records)"
        } catch {
            return "\((error as? Failure)?.code.rawValue ?? "other"): \(error)"
        }
    }

    private static func line(for record: SpoolReader.Record, of entity: Entity) -> String {
        var line = String(repeating: " ", count: record.depth) + "\(entity.name)(\(values(record.key)))"
        if record.kind != .record { line += " \(record.kind)" }
        var body = ByteReader(record.kind == .record ? record.body : .empty)
        while !body.isAtEnd {
            let number = body.count()
            if number < entity.attributes.count {
                line += " \(entity.attributes[number].name)=\(text(body.value()))"
                continue
            }
            var links: [String] = []
            while let (kind, target) = body.link() {
                let key = values(kind == .unique ? target.part(1..<target.count) : target)
                links.append((kind == .nested ? "+" : kind == .unique ? "by " : "") + key)
            }
            line += " \(entity.relationships[number - entity.attributes.count].name)=[\(links.joined(separator: ","))]"
        }
        return line
    }

    private static func values(_ key: ByteSlice) -> String {
        var reader = ByteReader(key)
        var parts: [String] = []
        while !reader.isAtEnd { parts.append(text(reader.value())) }
        return parts.joined(separator: "/")
    }

    private static func text(_ value: ValueView) -> String {
        switch value {
        case .null: "null"
        case .integer(let number): String(number)
        case .real(let number): String(number)
        case .text(let bytes): bytes.string
        }
    }
}
