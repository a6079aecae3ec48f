import SyncdBytes
import SyncdModel
import SyncdSQLite

/// How long a query may go on.
package protocol Allowance: AnyObject {
    /// Throws once it must stop. It is asked often.
    func check() throws
}

extension Failure.Code {
    package static let tooComplex = Self(rawValue: "too_complex")
    /// A stored value does not convert to the type that a query asks for.
    package static let badCast = Self(rawValue: "bad_cast")
    package static let badPattern = Self(rawValue: "bad_pattern")
    package static let badSQL = Self(rawValue: "bad_sql")
    package static let notASelect = Self(rawValue: "not_a_select")
    package static let tooLarge = Self(rawValue: "too_large")
    package static let tooBusy = Self(rawValue: "too_busy")
}

private struct OverBudget: Error {}

/// Runs queries on one connection, inside a transaction that the caller holds. `finish` ends what they began.
package final class QueryRunner {
    /// The SQL function that calls back: its arguments are the callback's number and a value.
    static let function = "_syncd"
    /// The same for a pattern, which a scan may test on every row.
    static let matchFunction = "_syncd_matches"
    /// The unit of work is a step of SQLite's. Fetching a page that is not in its cache takes as long as this many.
    static let pageCost = 64
    private static let stepsBetweenChecks = 1000
    private static let cachedStatementLimit = 64
    private static let cachedTextLimit = 4096

    package var allowance: (any Allowance)?
    /// The most rowids that are gathered for one existence test, or up to the end of one page.
    var gatherLimit = 100_000
    /// Up to so many rows past a page's end that tie with its last one are left to SQLite to sort.
    var tieLimit = 32
    /// A table of up to so many rows is read quickly by any plan.
    var smallTable = 500
    /// All that its statements have done.
    private(set) var work = 0
    private var workLimit = Int.max
    /// How many answers of existence tests are remembered.
    var remembered = 0
    /// Those in use. Two embeds can have the same text, and run one inside the other.
    private(set) var leased: [(sql: String, statement: Statement)] = []
    private var idle: [String: Statement] = [:]
    private let connection: Connection
    private var callbacks: [(ValueView) throws -> Value] = []
    @exclusivity(unchecked) private var patterns: [any TextTest] = []
    /// What a callback threw, which SQLite cannot carry.
    private var failure: (any Error)?
    private var progress: Registration?

    package init(_ connection: Connection) throws {
        self.connection = connection
        // Only this runner's statements name the functions, so they are never called once the runner is gone. A weak
        // reference would slow every use of the runner.
        try connection.define(Self.function, arguments: 2) { [unowned self] call in answer(call) }
        try connection.define(Self.matchFunction) { [unowned self] number, text in matches(number, text) }
        progress = connection.interrupt(every: Int32(Self.stepsBetweenChecks)) { [unowned self] in
            !attempt(checkProgress)
        }
    }

    /// With `guessesNoTies`, reading them may throw `TieWatch.Tie`.
    package func rows(of query: Query, in schema: QuerySchema, guessesNoTies: Bool = false) throws -> Rows {
        let scope = try planned(prepared(query, in: schema, isPaged: true), in: schema, isSorted: true)
        if guessesNoTies, let watch = TieWatch(scope) {
            return try Rows(scope, from: .table, schema: schema, runner: self, tieWatch: watch)
        }
        return try Rows(narrowedToPage(scope, in: schema), from: .table, schema: schema, runner: self)
    }

    /// Whole rows of an entity, each to be found with `Rows.start(at:)`.
    package func rowsByID(of entity: Int, in schema: QuerySchema) throws -> Rows {
        var query = Query(entity: entity)
        query.selectAll(in: schema)
        return try Rows(Scope(query, in: schema), from: .related, schema: schema, runner: self)
    }

    /// How many rows the query has, with or without its limit and offset. It builds none of them.
    package func count(_ query: Query, in schema: QuerySchema, isPaged: Bool) throws -> Int {
        var scope = try prepared(query, in: schema, isPaged: isPaged)
        if !isPaged { scope = try planned(scope, in: schema, isSorted: false) }
        var select = Select(scope, from: .table, schema: schema, runner: self)
        return Int(try integers(select.count(isPaged: isPaged), select.values).first ?? 0)
    }

    package func rowids(of query: Query, in schema: QuerySchema) throws -> [Int64] {
        try rowids(of: planned(prepared(query, in: schema, isPaged: true), in: schema, isSorted: true), in: schema)
    }

    func rowids(of scope: Scope, in schema: QuerySchema) throws -> [Int64] {
        var select = try Select(narrowedToPage(scope, in: schema), from: .table, schema: schema, runner: self)
        return try integers(select.rowids(), select.values)
    }

    /// Takes back every statement. The `Rows` that were given out must not be used again.
    package func finish() {
        for (sql, statement) in leased {
            statement.reset()
            statement.clearBindings()
            guard sql.utf8.count <= Self.cachedTextLimit else { continue }
            if idle.count >= Self.cachedStatementLimit { idle.removeAll() }
            idle[sql] = statement
        }
        if !leased.isEmpty { leased.removeAll(keepingCapacity: true) }
        if !callbacks.isEmpty { callbacks.removeAll() }
        if !patterns.isEmpty { patterns.removeAll() }
        (failure, allowance, remembered) = (nil, nil, 0)
    }

    func checkAllowance() throws { try allowance?.check() }

    func register(_ callback: @escaping (ValueView) throws -> Value) -> Int {
        callbacks.append(callback)
        return callbacks.count - 1
    }

    func register(_ pattern: any TextTest) -> Int {
        patterns.append(pattern)
        return patterns.count - 1
    }

    /// Whether a statement in use calls back, and so cannot outlast `finish`.
    var hasCallbacks: Bool { !callbacks.isEmpty || !patterns.isEmpty }

    /// Gives up the statements that were leased after the first `count`, for the caller to keep and to reset.
    func handOver(after count: Int) -> [Statement] {
        guard leased.count > count else { return [] }
        defer { leased.removeLast(leased.count - count) }
        return leased[count...].map(\.statement)
    }

    /// Nil if `body` was stopped because it took more work than that.
    func within<Result>(work budget: Int, _ body: () throws -> Result) throws -> Result? {
        work += connection.takeCacheMisses() * Self.pageCost
        workLimit = work + budget
        defer { workLimit = .max }
        do {
            return try body()
        } catch is OverBudget {
            failure = nil
            return nil
        }
    }

    func lease(_ sql: String, _ values: [Value]) throws -> Statement {
        let statement = try idle.removeValue(forKey: sql) ?? prepare(sql)
        leased.append((sql, statement))
        for (index, value) in values.enumerated() { value.withView { statement.bind(index + 1, $0) } }
        return statement
    }

    func step(_ statement: Statement) throws -> Bool {
        do {
            return try statement.nextRow()
        } catch {
            let hint = error.isUnauthorized ? "Pragmas are not available. `syncd schema` lists the columns." : nil
            throw failure ?? (error.isStatementsFault ? Failure(.badSQL, error.message, hint: hint) : error)
        }
    }

    /// The first column of each row.
    func integers(_ sql: String, _ values: [Value] = []) throws -> [Int64] {
        let statement = try lease(sql, values)
        var found: [Int64] = []
        while try step(statement) { found.append(statement.integer(0)) }
        return found
    }

    private func prepare(_ sql: String) throws -> Statement {
        try checkAllowance()
        do {
            return try connection.prepare(sql)
        } catch {
            guard error.isStatementsFault else { throw error }
            throw Failure(
                .tooComplex, "SQLite cannot plan this query: \(error.message)", hint: "Ask in several requests.")
        }
    }

    private func answer(_ call: FunctionCall) {
        guard case .integer(let number) = call[0], callbacks.indices.contains(Int(number)) else { return call.fail() }
        let argument = call[1]
        if case .null = argument { return call.give(.null) }
        let callback = callbacks[Int(number)]
        let succeeded = attempt {
            try checkAllowance()
            try callback(argument).withView(call.give)
        }
        if !succeeded { call.fail() }
    }

    private func matches(_ number: Int, _ text: ByteSlice) -> Bool? {
        do {
            return patterns.indices.contains(number) ? try patterns[number].matches(text, pause: checkAllowance) : nil
        } catch {
            failure = failure ?? error
            return nil
        }
    }

    private func checkProgress() throws {
        work += Self.stepsBetweenChecks + connection.takeCacheMisses() * Self.pageCost
        guard work <= workLimit else { throw OverBudget() }
        try checkAllowance()
    }

    private func attempt(_ body: () throws -> Void) -> Bool {
        do {
            try body()
            return true
        } catch {
            failure = failure ?? error
            return false
        }
    }
}
