import SyncdModel
import SyncdSQLite

/// A read connection, and the moment of the store that it shows while `ReadPool.read` lends it.
package final class Snapshot {
    package static let sqlValueLimit = 1 << 20
    /// SQLite measures some values, such as those of `json_group_array`, only once they are whole.
    static let sqlMemoryLimit = 48 << 20
    private static let shapeLimit = 32
    private static let shapeLengthLimit = 1024
    private static let cacheKibibytes = 512

    package let runner: QueryRunner
    package let view: StoreView
    /// Of the model that the store has at this moment.
    package private(set) var schema: QuerySchema
    package private(set) var header: StoreView.Header
    /// `header.version` as text.
    package private(set) var version = ""
    /// By the bytes that stand for their shapes, for the model of `schema`.
    package private(set) var preparedQueries: [[UInt8]: PreparedQuery] = [:]

    let connection: Connection
    private let schemas: SchemaCache
    /// While it stands on its row it holds a read transaction open. Its value moves with every commit.
    private let pin: Statement
    private var commit: Int64?
    /// By entity, for this commit.
    private var confirmations: [Int64??] = []

    init(path: String, schemas: SchemaCache) throws {
        let connection = try StoreView.open(path: path)
        try connection.execute("PRAGMA cache_size = -\(Self.cacheKibibytes)")
        let view = StoreView(connection)
        self.connection = connection
        self.schemas = schemas
        self.view = view
        runner = try QueryRunner(connection)
        pin = try connection.prepare("PRAGMA data_version")
        header = try view.header()
        schema = QuerySchema(Model(entities: []))
    }

    /// When the stalest feed that fills the entity was last confirmed. Nil if none has been.
    package func confirmed(entity: Int) throws -> Int64? {
        if let known = confirmations[entity] { return known }
        let moment = try view.confirmed(entity: entity)
        confirmations[entity] = .some(moment)
        return moment
    }

    package func remember(_ query: PreparedQuery, as shape: [UInt8]) {
        guard shape.count <= Self.shapeLengthLimit else { return }
        if preparedQueries.count >= Self.shapeLimit { preparedQueries = [:] }
        preparedQueries[shape] = query
    }

    func hold<Result>(_ body: (Snapshot) throws -> Result) throws -> Result {
        defer {
            runner.finish()
            pin.reset()
        }
        do {
            if try pin.nextRow(), pin.integer(0) != commit { try catchUp() }
            let result = try body(self)
            try connection.checkUndisturbed()
            return result
        } catch {
            connection.resetAllStatements()
            try connection.checkUndisturbed()
            throw error
        }
    }

    func select<Result>(_ sql: String, isLimited: Bool, _ body: (Rows, Set<Int>) throws -> Result) throws -> Result {
        var tables: Set<String> = []
        let restriction = connection.allowOnlySelects { tables.insert($0.lowercased()) }
        defer { withExtendedLifetime(restriction) {} }
        if isLimited { connection.limitValues(toBytes: Self.sqlValueLimit, patterns: LikePattern.lengthLimit) }
        let statement: Statement?
        do {
            statement = try connection.prepareLoneQuery(sql)
        } catch {
            guard error.isStatementsFault else { throw error }
            throw Failure(.badSQL, error.message)
        }
        guard let statement else { throw Failure(.notASelect, "only one SELECT statement can be run here") }
        let all = schema.model.entities.indices
        let named = all.filter { tables.contains(schema.tables[$0].name.lowercased()) }
        return try body(Rows(statement, runner: runner), named.isEmpty && !tables.isEmpty ? Set(all) : Set(named))
    }

    private func catchUp() throws {
        header = try view.header()
        let latest = try schemas.schema(for: header.modelFingerprint, model: view.model)
        if latest !== schema { preparedQueries = [:] }
        schema = latest
        version = header.version.description
        confirmations = Array(repeating: nil, count: schema.tables.count)
        commit = pin.integer(0)
    }
}
