import SyncdModel
import SyncdSQLite

/// A query that one connection can run again and again, each time with other values in some of its comparisons.
/// Where its plan does not depend on those values, it keeps its statements too, and then a run writes no SQL.
package final class PreparedQuery {
    package private(set) var query: Query
    /// The entities whose rows decide the answer.
    package let entities: [Int]
    package let schema: QuerySchema
    /// For each value that varies: which of the conditions has it, and which comparison that is among all in them.
    private let variables: [(condition: Int, comparison: Int)]
    private var kept: Rows?
    private var hasMetTie = false
    /// Those of `kept` and of its embeds.
    private var statements: [Statement] = []

    /// Each of `varying` is the index of a condition that is one comparison.
    package init(_ query: Query, in schema: QuerySchema, varying: [Int] = []) {
        self.query = query
        self.schema = schema
        entities = Array(query.entities(in: schema))
        var (before, count) = ([Int](), 0)
        for condition in query.conditions {
            before.append(count)
            condition.forEachLeaf { if case .test(_, .compare, _) = $0 { count += 1 } }
        }
        variables = varying.map { ($0, before[$0]) }
    }

    /// `value` is given what the variable is compared with.
    package func set(variable: Int, to value: (Term) throws -> Value) rethrows {
        let (place, comparison) = variables[variable]
        guard case .test(let term, .compare(let operation, _), let isNegated) = query.conditions[place] else {
            preconditionFailure("only a comparison varies")
        }
        let new = try value(term)
        query.conditions[place] = .test(term, .compare(operation, new), isNegated: isNegated)
        kept?.compare(comparison, with: new)
    }

    /// The runner must be the same each time. If reading the rows throws, `body` may be asked to start over with others.
    package func withRows(from runner: QueryRunner, _ body: (Rows) throws -> Void) throws {
        do {
            try run(on: runner, body)
        } catch is TieWatch.Tie {
            hasMetTie = true
            try run(on: runner, body)
        }
    }

    private func run(on runner: QueryRunner, _ body: (Rows) throws -> Void) throws {
        let leased = runner.leased.count
        let rows = try kept ?? runner.rows(of: query, in: schema, guessesNoTies: !hasMetTie)
        rows.tieWatch?.startOver()
        // Planning that looks at the data does so with statements of its own.
        let isReusable = kept != nil || runner.leased.count == leased + 1
        kept = nil
        defer {
            for statement in statements { statement.reset() }
            if kept == nil { statements = [] }
        }
        try body(rows)
        guard isReusable, !runner.hasCallbacks else { return }
        kept = rows
        statements += runner.handOver(after: leased)
    }
}
