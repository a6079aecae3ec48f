import SyncdBytes
import SyncdConfiguration
import SyncdModel
import SyncdPosix
import SyncdTestSupport

@testable import SyncEngine
@testable import SyncdLocalStore

typealias Reply = LoopbackServer.Reply

/// A feed of items and its server. It hands each pass the checkpoints of the last, as the store would.
final class FetchBench {
    struct Fetched {
        let harvest: Harvest
        /// The listed keys in the spool's order.
        var ids: [Int] = []
        var parts: [Part] { harvest.spool.parts.map(\.part) }
        var problems: [Problem] { harvest.spool.problems }
    }

    private struct Ledger: PartLedger {
        let parents: [Parent]
        let checkpoints: [(key: [UInt8], value: Checkpoint)]

        func forEachParent(reading columns: Set<Int>, _ body: (Parent, Int) throws -> Void) throws {
            for (node, parent) in parents.enumerated() { try body(parent, node) }
        }

        func isChanged(parent node: Int) -> Bool { false }
        func version(ofParent node: Int) -> Int { 0 }
        func checkpoint(of part: StoredPart) -> Checkpoint { checkpoints[part.row].value }

        func part(_ id: [UInt8]) -> StoredPart? {
            checkpoints.firstIndex { $0.key == id }.map { StoredPart(row: $0, state: PartState()) }
        }
    }

    let server: LoopbackServer
    let directory: TemporaryDirectory
    let memory = FetchMemory()
    var tokens: TokenCache
    var url = "UP/items"
    var entity = "item"
    var options: String
    var environment: [String: String] = [:]
    var recordLimit: Int?
    var observer: FetchObserver?
    var progress: @Sendable (Progress) -> Void = { _ in }
    /// That of the last pass.
    private(set) var fetcher: Fetcher?
    var parents: [Parent] = []
    var checkpoints: [[UInt8]: Checkpoint] = [:]
    /// 2025-06-15T15:06:40Z
    var now: Int64 = 1_750_000_000_000_000

    /// `UP` in the options stands for the server's URL.
    init(_ options: String = "", _ handler: @escaping LoopbackServer.Handler = { _ in .items([1]) }) throws {
        self.options = options
        server = try LoopbackServer(handler)
        directory = try TemporaryDirectory()
        tokens = TokenCache(storePath: directory.path + "/cache.db")
    }

    convenience init(_ options: String = "", replies: [Reply]) throws {
        try self.init(options) { replies[min($0.index, replies.count - 1)] }
    }

    var targets: [String] { server.requests.map(\.target) }

    /// Makes the rows that `for_each: repo` runs over.
    func setParents(_ names: [String?], archived: Set<String> = []) {
        parents = names.enumerated().map { index, name in
            let values: [Value] = [
                .integer(Int64(index)), name.map { Value($0) } ?? .null,
                .integer(archived.contains(name ?? "") ? 1 : 0),
            ]
            return Parent(key: Array("\(index)".utf8), values: values)
        }
    }

    @discardableResult
    func fetch(force: Bool = false, cancellation: Cancellation = Cancellation()) throws -> Fetched {
        let retries = options.contains("retries") ? "" : "retries: 0,"
        let text = """
            entities:
              item: {key: id, attributes: {id: integer, owner: text}}
              repo: {key: id, attributes: {id: integer, name: text, archived: boolean}}
            feeds:
              items: {url: "\(url)", entity: \(entity), records: data, \(retries) \(options)}
              repos: {url: UP/repos, entity: repo}
            """
        let configuration = try Configuration.parse(
            Array(text.replacing("UP/", with: server.url + "/").utf8), path: directory.path + "/syncd.yaml")
        var order = FetchOrder(now: now)
        (order.isForced, order.cancellation, order.recordLimit, order.observer) = (
            force, cancellation, recordLimit, observer
        )
        order.progress = progress
        let fetcher = try Fetcher(
            feed: configuration.feeds[0], model: configuration.model, order: order,
            resources: FetchResources(directory: directory.path, environment: environment, tokens: tokens),
            memory: memory)
        self.fetcher = fetcher
        let ledger = Ledger(parents: parents, checkpoints: Array(checkpoints))
        var fetched = Fetched(harvest: try fetcher.fetch(fetcher.dueParts(in: ledger)))
        var reader = SpoolReader(fetched.harvest.spool)
        var offset = 0
        while offset < reader.end {
            let record = try reader.record(at: offset)
            var key = ByteReader(record.key)
            if case .integer(let id) = key.value() { fetched.ids.append(Int(id)) }
            offset = record.end
        }
        checkpoints = Dictionary(uniqueKeysWithValues: fetched.parts.map { ($0.id, $0.checkpoint) })
        return fetched
    }

    /// Nil if the pass succeeds.
    func failure(cancellation: Cancellation = Cancellation()) throws -> Failure? {
        do {
            try fetch(cancellation: cancellation)
            return nil
        } catch let failure as Failure {
            return failure
        }
    }
}

extension Reply {
    /// `more` is further members of the document.
    static func items(_ ids: some Sequence<Int>, _ more: String = "", headers: [String: String] = [:]) -> Reply {
        let records = ids.map { #"{"id":\#($0)}"# }.joined(separator: ",")
        return .json(#"{"data":[\#(records)]\#(more.isEmpty ? "" : ",")\#(more)}"#, headers: headers)
    }

    static func redirect(_ status: Int = 302, to location: String) -> Reply {
        Reply(status: status, headers: ["Location": location])
    }
}
