import SyncdBytes
import SyncdConfiguration
import SyncdLocalStore
import SyncdModel
import SyncdQueryServer
import SyncdSQLite

/// Reads a store in this process. It needs no write permission, and no daemon.
final class StoreReader: Responder {
    /// In memory, and shared by the connections of this process.
    static let emptyPath = "file:/empty?vfs=memdb"

    private let path: String
    private var connection: Connection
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
            if connection.isUnlocked { connection = try StoreView.open(path: path) }
            try connection.execute("BEGIN")
            let result = Swift.Result { try body(StoreView(connection)) }
            try connection.checkUndisturbed()
            return try result.get()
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
