import SyncdModel
import SyncdSQLite

// "Has a related row that …" can be answered from either end. Asking each parent costs an index lookup per parent,
// which is best when the parents are few or most of them pass. Gathering the parents of the matching rows is best
// when those rows are few. SQLite has no statistics to choose by, so we gather until it no longer pays.

extension QueryRunner {
    /// So few rows are cheap to ask one by one.
    private static let fewParents = 64
    private static let rememberedLimit = 1 << 20

    /// The query's scope, with the parents gathered for those of its tests that few rows pass.
    func prepared(_ query: Query, in schema: QuerySchema, isPaged: Bool) throws -> Scope {
        let scope = Scope(query, in: schema)
        guard !testedEmbeds(of: scope).isEmpty, try !hasFewRows(scope, in: schema) else { return scope }
        let limit = isPaged && !query.isGrouped ? query.limit : nil
        try gather(below: scope, wanted: limit.map { Double($0) + Double(query.offset) }, in: schema)
        return scope
    }

    /// The callback that tells whether a parent, given by its rowid, has a row in `scope`.
    func probe(_ scope: Scope, in schema: QuerySchema) -> Int {
        if let known = scope.probe { return known }
        var statement: Statement?
        // Below the first level many ways lead to one row, and without a memory the cost would be exponential.
        var answers: [Int64: Bool] = [:]
        var last: (parent: Int64, answer: Bool)?
        let number = register { [unowned self] value in
            guard case .integer(let parent) = value else { return .null }
            if let parents = scope.parents { return Value(parents.contains(parent)) }
            if let known = last?.parent == parent ? last?.answer : answers[parent] { return Value(known) }
            let lookup = try statement ?? existence(scope, in: schema)
            statement = lookup
            lookup.bind(1, .integer(parent))
            let answer = try step(lookup)
            lookup.reset()
            last = (parent, answer)
            if scope.depth > 1, remembered < Self.rememberedLimit {
                answers[parent] = answer
                remembered += 1
            }
            return Value(answer)
        }
        scope.probe = number
        return number
    }

    private func existence(_ scope: Scope, in schema: QuerySchema) throws -> Statement {
        var select = Select(scope, from: scope.query.offset > 0 ? .related : .reachable, schema: schema, runner: self)
        return try lease(select.existence(), select.values)
    }

    private func testedEmbeds(of scope: Scope) -> [Scope] {
        scope.embeds.isEmpty ? [] : scope.query.testedEmbeds.sorted().map { scope.embeds[$0] }
    }

    /// Whether the filters that an index can answer leave few rows.
    private func hasFewRows(_ scope: Scope, in schema: QuerySchema) throws -> Bool {
        let indexed = scope.query.conditions.flatMap(indexedParts)
        guard !indexed.isEmpty else { return false }
        var query = Query(entity: scope.query.entity)
        (query.conditions, query.limit) = (indexed, Self.fewParents + 1)
        return try count(query, in: schema, isPaged: true) <= Self.fewParents
    }

    private func indexedParts(of condition: Condition) -> [Condition] {
        switch condition {
        case .all(let parts): parts.flatMap(indexedParts)
        case .test(_, .compare(.unequal, _), _), .test(_, .compare(.distinct, _), _): []
        case .test(let operand, .compare, false), .test(let operand, .oneOf, false):
            operand.ownColumn?.isIndexed == true ? [condition] : []
        default: []
        }
    }

    /// `wanted` is how many of the scope's rows will be read, where that is not all of them.
    private func gather(below scope: Scope, wanted: Double?, in schema: QuerySchema) throws {
        let tested = testedEmbeds(of: scope)
        guard !tested.isEmpty else { return }
        let size = Double(try span(of: scope.table))
        // If m rows pass, asking each costs wanted × size / m and gathering costs m. The two meet at the root.
        let worthwhile = min(size / 4, wanted.map { ($0 * size).squareRoot() } ?? size)
        let limit = Int(min(Double(gatherLimit), max(256, worthwhile)))
        for embed in tested {
            try gather(below: embed, wanted: wanted, in: schema)
            if !embed.query.skipsFirstRow, mayBeSelective(embed) {
                embed.parents = try parents(of: embed, atMost: limit, in: schema)
            }
        }
    }

    private func mayBeSelective(_ scope: Scope) -> Bool {
        var result = false
        Condition.all(scope.query.conditions).forEachLeaf { leaf in
            if case .test = leaf { result = true }
            if case .exists(let index, isNegated: false) = leaf, scope.embeds[index].parents != nil { result = true }
        }
        return result
    }

    /// Walks back along the scope's route from its matching rows. Nil if some hop has too many.
    private func parents(of scope: Scope, atMost limit: Int, in schema: QuerySchema) throws -> Set<Int64>? {
        var reached: Set<Int64>?
        for hop in (scope.route?.hops ?? []).reversed() {
            var select = Select(scope, from: .table, schema: schema, runner: self)
            let filter =
                try reached.map { select.isAmong($0) } ?? select.condition(.all(scope.query.conditions), of: select.row)
            let bound = select.bind(.integer(Int64(limit + 1)))
            let found = try integers(select.parents(across: hop, where: filter) + " LIMIT \(bound)", select.values)
            guard found.count <= limit else { return nil }
            reached = Set(found)
        }
        return reached
    }
}
