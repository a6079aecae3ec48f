import Bytes
import Configuration
import LocalStore
import Model
import QueryServer
import SQLite

/// Reads a store in this process. It needs no write permission, and no daemon.
final class StoreReader: Responder {
    /// In memory, and shared by the connections of this process.
    private static let emptyPath = "file:/empty?vfs=memdb"

    private let path: String
    private let connection: Connection
    /// What keeps an empty store alive.
    private var owner: Store?
    private lazy var reads = ReadService(storePath: path, options: .command)

    private init(path: String) throws(Failure) {
        self.path = path
        connection = try StoreView.open(path: path)
    }

    /// Nil before the first refresh.
    static func open(_ path: String) throws(Failure) -> StoreReader? {
        do {
            return try StoreReader(path: path)
        } catch  where error.code == .noStore {
            return nil
        }
    }

    /// A store with the configuration's model and no rows.
    static func empty(_ configuration: Configuration) throws(Failure) -> StoreReader {
        let store = try Store(path: emptyPath)
        try store.adopt(configuration.setup)
        let reader = try StoreReader(path: emptyPath)
        reader.owner = store
        return reader
    }

    /// `body` sees one snapshot.
    func read<Result>(_ body: (StoreView) throws -> Result) throws -> Result {
        defer {
            connection.resetAllStatements()
            try? connection.execute("ROLLBACK")
        }
        do {
            try connection.execute("BEGIN")
            return try body(StoreView(connection))
        } catch  where !(error is RequestError) {
            throw StoreView.failure(for: error, path: path)
        }
    }

    func send(_ request: Request, consume: (ByteSlice) throws -> Void) throws -> [Header] {
        let response = reads.respond(to: request)
        guard (200..<300).contains(response.status) else {
            var refusal: [UInt8] = []
            try response.readBody { refusal += $0.unsafeBytes }
            throw RequestError(status: response.status, body: refusal)
        }
        if request.method != "HEAD" { try response.readBody(consume) }
        return response.headers
    }
}

/// The way to read: the file itself where this user can, since that is quickest and waits for no one.
enum Reader {
    case daemon(DaemonClient)
    case local(StoreReader)

    /// If the store has never had `entity`, it is read as empty.
    init(_ destination: Destination, entity: String? = nil) throws {
        switch destination {
        case .socket(let daemon):
            self = .daemon(daemon)
        case .configuration(let configuration):
            do {
                let store = try StoreReader.open(configuration.storePath)
                let isUseful = try store?.read { try Self.canAnswer($0, about: entity, under: configuration) }
                self = .local(try store.flatMap { isUseful == true ? $0 : nil } ?? .empty(configuration))
            } catch {
                guard let daemon = try? destination.daemon() else { throw error }
                self = .daemon(daemon)
            }
        }
    }

    var responder: any Responder {
        switch self {
        case .daemon(let daemon): daemon
        case .local(let store): store
        }
    }

    private static func canAnswer(_ view: StoreView, about entity: String?, under configuration: Configuration) throws
        -> Bool
    {
        guard try view.header().modelFingerprint != StoreView.fingerprint(of: configuration.model) else { return true }
        Console.warn(
            "the store's model is not the one in \(configuration.path), and this answer follows the store's. "
                + "To change it, run syncd migrate")
        guard let wanted = configuration.model.entities.first(where: { $0.name == entity }) else { return true }
        let stored = try view.model()
        return ([wanted.name] + wanted.originalNames).contains { stored.entityIndex(named: $0) != nil }
    }
}
