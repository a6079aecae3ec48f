import SyncdJSONStream
import SyncdTestSupport

/// A query that can spell itself as parameters, and work out its own answer from a `World`.
struct RandomQuery {
    indirect enum Logic {
        case test(column: String, operation: String, [Int])
        case exists(Int)
        case not(Logic)
        case group(isAll: Bool, [Logic])
    }

    struct Embed {
        let relationship: World.Relationship
        let isInner: Bool
        let isSpread: Bool
        let query: RandomQuery
    }

    let entity: Int
    private var columns: [String] = []
    private var embeds: [Embed] = []
    private var filters: [Logic] = []
    private var order: [(column: String, isDescending: Bool, nullsFirst: Bool)] = []
    private var limit: Int?
    private var offset = 0

    init(entity: Int, depth: Int = 0, dice: inout SeededGenerator) {
        self.entity = entity
        func one(in count: Int) -> Bool { Int.random(in: 0..<count, using: &dice) == 0 }
        let names = World.columns[entity]
        columns = depth == 0 ? [names[0]] : one(in: 2) ? [] : names.filter { _ in one(in: 2) }
        for relationship in World.relationships[entity] where depth < 3 && one(in: 2 + depth) {
            embeds.append(
                Embed(
                    relationship: relationship, isInner: one(in: 3), isSpread: !relationship.isToMany && one(in: 2),
                    query: RandomQuery(entity: relationship.target, depth: depth + 1, dice: &dice)))
        }
        while one(in: 2) { filters.append(logic(depth: 0, dice: &dice)) }
        order = names.shuffled(using: &dice).filter { _ in one(in: 4) }.map { ($0, one(in: 2), one(in: 2)) }
        if one(in: 3) { limit = Int.random(in: 0...6, using: &dice) }
        if one(in: 8) { offset = Int.random(in: 1...2, using: &dice) }
    }

    private func logic(depth: Int, dice: inout SeededGenerator) -> Logic {
        func number(below end: Int) -> Int { Int.random(in: 0..<end, using: &dice) }
        switch number(below: 12) {
        case 0..<2: return .not(logic(depth: depth, dice: &dice))
        case 2..<5 where depth < 2:
            return .group(isAll: number(below: 3) == 0, (0..<2).map { _ in logic(depth: depth + 1, dice: &dice) })
        case 5 where depth == 0:
            // Deeper than one SQL statement goes.
            return (0..<14).reduce(logic(depth: 2, dice: &dice)) { inner, level in
                .group(isAll: level % 2 == 0, [logic(depth: 2, dice: &dice), inner])
            }
        case 6..<9 where !embeds.isEmpty: return .exists(number(below: embeds.count))
        default:
            let operation = ["eq", "neq", "gt", "lte", "isdistinct", "is", "in"][number(below: 7)]
            let values = (0..<(operation == "in" ? number(below: 12) : 1)).map { _ in number(below: 10) }
            return .test(
                column: World.columns[entity][number(below: World.columns[entity].count)], operation: operation, values)
        }
    }

    var parameters: String { (["select=" + select] + parameters(prefix: "")).joined(separator: "&") }

    private var select: String {
        let embedded = embeds.map {
            ($0.isSpread ? "..." : "") + $0.relationship.name + ($0.isInner ? "!inner(" : "(") + $0.query.select + ")"
        }
        return (columns + embedded).joined(separator: ",")
    }

    private func parameters(prefix: String) -> [String] {
        var own = filters.map { "and=(\(spelled($0)))" }
        own += order.map {
            "order=\($0.column).\($0.isDescending ? "desc" : "asc").nulls\($0.nullsFirst ? "first" : "last")"
        }
        own += (limit.map { ["limit=\($0)"] } ?? []) + (offset > 0 ? ["offset=\(offset)"] : [])
        return own.map { prefix + $0 }
            + embeds.flatMap { $0.query.parameters(prefix: prefix + $0.relationship.name + ".") }
    }

    private func spelled(_ logic: Logic) -> String {
        switch logic {
        case .exists(let index): return embeds[index].relationship.name + ".not.is.null"
        case .not(let inner): return "not.or(\(spelled(inner)))"
        case .group(let isAll, let parts):
            return (isAll ? "and(" : "or(") + parts.map(spelled).joined(separator: ",") + ")"
        case .test(let column, let operation, let values):
            let list = values.map { World.value($0, of: column).description }.joined(separator: ",")
            return "\(column).\(operation).\(operation == "is" ? "null" : operation == "in" ? "(\(list))" : list)"
        }
    }

    // The plain evaluation.

    func matching(_ rows: [Int], in world: World) -> [Int] {
        let required = filters + embeds.indices.filter { embeds[$0].isInner }.map(Logic.exists)
        return rows.filter { row in required.allSatisfy { truth(of: $0, row: row, in: world) == true } }
    }

    func answer(_ rows: [Int], in world: World) -> [JSONLiteral] {
        page(rows, in: world).map { .object(members(of: $0, in: world)) }
    }

    private func page(_ rows: [Int], in world: World) -> [Int] {
        func sortKey(_ row: Int) -> [Int] {
            order.map { item in
                world.rank(item.column, entity: entity, row: row).map { item.isDescending ? -$0 : $0 }
                    ?? (item.nullsFirst ? .min : .max)
            } + [row]
        }
        var kept = matching(rows, in: world)
        if !order.isEmpty { kept.sort { sortKey($0).lexicographicallyPrecedes(sortKey($1)) } }
        return Array(kept.dropFirst(offset).prefix(limit ?? .max))
    }

    private func rows(of embed: Embed, row: Int, in world: World) -> [Int] {
        embed.query.page(world.related(embed.relationship.name, entity: entity, row: row), in: world)
    }

    private var hasOutput: Bool { !columns.isEmpty || embeds.contains { $0.query.hasOutput } }

    /// Nil is the missing row of a spread.
    private func members(of row: Int?, in world: World) -> [JSONLiteral.Member] {
        var members = columns.map { column in
            let rank = row.flatMap { world.rank(column, entity: entity, row: $0) }
            return JSONLiteral.Member(name: column, value: rank.map { World.value($0, of: column) } ?? .null)
        }
        for embed in embeds where embed.query.hasOutput {
            let related = row.map { rows(of: embed, row: $0, in: world) }
            if embed.isSpread {
                members += embed.query.members(of: related?.first, in: world)
                continue
            }
            let objects = related?.map { JSONLiteral.object(embed.query.members(of: $0, in: world)) }
            let value = embed.relationship.isToMany ? objects.map(JSONLiteral.array) : objects?.first
            members.append(JSONLiteral.Member(name: embed.relationship.name, value: value ?? .null))
        }
        return members
    }

    /// In three-valued logic.
    private func truth(of logic: Logic, row: Int, in world: World) -> Bool? {
        switch logic {
        case .exists(let index): return !rows(of: embeds[index], row: row, in: world).isEmpty
        case .not(let inner): return truth(of: inner, row: row, in: world).map(!)
        case .group(let isAll, let parts):
            var result: Bool? = isAll
            for part in parts {
                let truth = truth(of: part, row: row, in: world)
                if truth == !isAll { return truth }
                if truth == nil { result = nil }
            }
            return result
        case .test(let column, let operation, let values):
            let rank = world.rank(column, entity: entity, row: row)
            switch operation {
            case "is": return rank == nil
            case "isdistinct": return rank != values[0]
            case "in": return values.isEmpty ? false : rank.map(values.contains)
            case "eq": return rank.map { $0 == values[0] }
            case "neq": return rank.map { $0 != values[0] }
            case "gt": return rank.map { $0 > values[0] }
            default: return rank.map { $0 <= values[0] }
            }
        }
    }
}
