import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// One client's place in the store's changes.
final class Follower {
    static let defaultPageSize = 1000
    static let pageLimit = 10_000

    private enum Place {
        case now, beginning
        case after(Version)
    }

    private let service: ReadService
    private let peer: Peer?
    private let names: [String]
    private let limit: Int
    private var place = Place.now
    /// Taken before the last read.
    private var nextCommit: Latch?

    init(_ request: Request, _ parameters: NamedParameters, isStream: Bool, of service: ReadService) throws {
        self.service = service
        peer = request.peer
        names = parameters.all("entity").flatMap { $0.split(separator: ",", omittingEmptySubsequences: false) }.map(
            String.init)
        let size = try parameters.one("limit") ?? String(Self.defaultPageSize)
        var cursor = Cursor(Array(size.utf8), of: "limit")
        guard let count = cursor.number(), cursor.isAtEnd, count > 0 else {
            throw RequestError(.syntax, "the limit \(excerpt(size)) is not a whole number above 0")
        }
        limit = min(count, Self.pageLimit)
        let lastEvent = isStream ? request.headers["Last-Event-ID"] : nil
        guard let since = try lastEvent?.isEmpty == false ? lastEvent : parameters.one("since") else { return }
        guard let given = since == "0" ? .beginning : Version(since).map(Place.after) else {
            throw RequestError(
                .syntax, "\(excerpt(since)) is not a version", hint: "Give the Syncd-Version of a read, or 0.")
        }
        place = given
    }

    func entities(in schema: QuerySchema) throws(RequestError) -> Set<Int> {
        names.isEmpty ? Set(schema.model.entities.indices) : Set(try names.map(schema.model.entity(requested:)))
    }

    /// Reads the next changes, which may be none, and moves past them.
    func read<Result>(_ body: (Snapshot, ChangePage) throws -> Result) throws -> Result {
        nextCommit = try service.commits.nextCommit()
        return try service.commits.takingTurns {
            try service.pool.read { snapshot in
                let entities = try entities(in: snapshot.schema)
                let since: Version? =
                    switch place {
                    case .now: snapshot.header.version
                    case .beginning: nil
                    case .after(let version): version
                    }
                guard
                    let page = try snapshot.view.changes(
                        since: since, entities: names.isEmpty ? nil : entities, limit: limit,
                        layout: snapshot.schema.layout)
                else {
                    throw RequestError(
                        .gone, "that version is from another store, or older than the history or a change of the model",
                        hint: "Read the rows again and follow from their Syncd-Version, or start over with since=0.")
                }
                place = .after(page.version)
                return try body(snapshot, page)
            }
        }
    }

    /// Whether it has named no version, and so would start at another one if it asked again.
    var startsNow: Bool { if case .now = place { true } else { false } }

    /// Whether the server stops or the client has left.
    var isOver: Bool { service.shutdown.isCancelled || peer?.hasLeft == true }

    /// Returns when there may be more to read, or sooner.
    func wait(atMost timeout: Duration) {
        guard !service.shutdown.isCancelled else { return }
        _ = nextCommit?.wait(timeout: min(timeout, service.options.pollInterval ?? timeout), watching: peer)
    }
}
