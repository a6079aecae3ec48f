import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// The routes that read: `/ENTITY`, `/`, `/_schema`, `/_sql`, `/_changes` and `/_log`. It starts no thread.
package final class ReadService: Sendable {
    /// Refreshes the feeds of these entities that are older than the age, and returns when they are through.
    package typealias Freshen = @Sendable (_ entities: Set<Int>, _ maxAge: Duration) -> Void

    /// A limit that is nil is lifted.
    package struct Options: Sendable {
        package var queryTime: Duration? = .seconds(10)
        /// Without it, the limit on the size of a value is lifted too.
        package var sqlTime: Duration? = .seconds(5)
        /// For all the large answers that wait for their clients.
        package var answerBytes: Int? = 4 << 30
        /// How often followers look for changes, where nobody calls `storeDidCommit`.
        package var pollInterval: Duration?

        /// For a daemon, which is shared.
        package static let daemon = Options()
        /// For clients of a process that writes nothing, and so hears of no commit.
        package static let unattended = Options(pollInterval: .milliseconds(200))
        /// For a command that reads the store itself.
        package static let command = Options(
            queryTime: nil, sqlTime: nil, answerBytes: nil, pollInterval: .milliseconds(200))
    }

    package let pool: ReadPool
    let options: Options
    let answers: AnswerSpace
    let commits = CommitSignal()
    let shutdown = Cancellation()
    private let freshen: Freshen?
    /// Nil where it may use the whole pool.
    private let turns: Turns?
    private let shares = Monitor<[ReadService]>([])

    /// Each request uses the model that its snapshot of the store has, so a migration needs only `storeDidCommit`.
    package init(storePath: String, options: Options = .daemon, freshen: Freshen? = nil) {
        pool = ReadPool(path: storePath)
        answers = AnswerSpace(storePath: storePath, limit: options.answerBytes)
        self.options = options
        self.freshen = freshen
        turns = nil
    }

    private init(sharing whole: ReadService) {
        (pool, options, freshen, turns) = (whole.pool, whole.options, nil, Turns())
        answers = AnswerSpace(beside: whole.answers, limit: Turns.answerBytes)
    }

    /// The same routes for other clients, who cause no refresh and can take only a part of the readers.
    package func makeShare() -> ReadService {
        let share = ReadService(sharing: self)
        shares.withLock { $0.append(share) }
        return share
    }

    package func respond(to request: Request) -> Response {
        var response = turns?.take(for: request) { route(request) } ?? route(request)
        response.headers.append(Header("Vary", "Accept, Prefer, Range"))
        return response
    }

    private func route(_ request: Request) -> Response {
        guard request.method == "GET" || request.method == "HEAD" else {
            var response = RequestError(
                .method, "\(excerpt(request.method)) is not allowed, because the cache is a read-only mirror",
                hint: "Read with GET or HEAD."
            ).response
            response.headers.append(Header("Allow", "GET, HEAD"))
            return response
        }
        do {
            switch request.path {
            case "/": return try describe(request, openAPI)
            case "/_schema": return try describe(request, schemaJSON)
            case "/_sql": return try sql(request)
            case "/_changes": return try changes(request)
            case "/_log": return try log(request)
            case let path where path.hasPrefix("/_"):
                throw RequestError(
                    .unknownEntity, "there is no route \(excerpt(path))",
                    hint: RequestError.hint(
                        for: path,
                        among: [
                            "/_schema", "/_sql", "/_changes", "/_log", "/_status", "/_health", "/_metrics", "/_runs",
                            "/_why",
                        ]))
            case let path: return try rows(of: String(Substring(path.utf8.dropFirst())), request)
            }
        } catch {
            return RequestError(error).response
        }
    }

    /// Wakes the followers.
    package func storeDidCommit() {
        commits.wakeAll()
        for share in shares.withLock({ $0 }) { share.storeDidCommit() }
    }

    /// Ends the queries that run and the followers that wait.
    package func stop() {
        shutdown.cancel()
        commits.wakeAll()
    }

    /// Obeys `Cache-Control: max-age`. No snapshot is held while the feeds are refreshed.
    func freshenIfAsked(by request: Request, entities: () throws -> Set<Int>) throws {
        guard let freshen, let directives = request.headers["Cache-Control"]?.listItems(),
            let directive = directives.first(where: { $0.hasPrefix("max-age=") })
        else { return }
        var cursor = Cursor(directive.utf8.dropFirst(8).filter { $0 != UInt8(ascii: "\"") }, of: "max-age")
        guard let seconds = cursor.number(), cursor.isAtEnd else { throw cursor.unexpected("whole seconds") }
        freshen(try entities(), .seconds(min(seconds, 1 << 32)))
    }

    private func describe(_ request: Request, _ document: (Model) -> [UInt8]) throws -> Response {
        _ = try NamedParameters(request, allowing: [])
        return try pool.read { snapshot in
            try Freshness(of: snapshot.schema.model.entities.indices, in: snapshot)
                .response(to: request, tag: Freshness.tag(for: request, in: snapshot)) {
                    Response(body: document(snapshot.schema.model))
                }
        }
    }
}
