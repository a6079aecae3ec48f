import SyncdJSONStream
import SyncdModel
import SyncdPosix
import SyncdTestSupport
import Testing

@testable import SyncdLocalStore
@testable import SyncdQueryServer

/// Generated queries on skewed data, against each way in which they could have been run. Work is counted, not timed.
struct EntryTests {
    private static let size = 8000

    /// Nine films in ten share a year and a studio, scores thin out upwards, and `added` rises with the key.
    /// The rows are stored in random order and outgrow a reader's cache, so a lookup costs a page.
    private static let library = Result {
        var dice = SeededGenerator(seed: 1)
        func skewed() -> JSONLiteral {
            .integer(Int.random(in: 0..<10, using: &dice) > 0 ? 0 : .random(in: 1...200, using: &dice))
        }
        let films = (0..<size).map { id in
            let score = Double.random(in: 0...1, using: &dice) * Double.random(in: 0...10, using: &dice)
            let values: [String: JSONLiteral] = [
                "id": .integer(id), "year": skewed(), "order": skewed(), "score": .number(String(score)),
                "added": .string(Timestamp.format(Int64(id) * 1_000_000)),
                "title": .string("f\(Int.random(in: 0..<size, using: &dice)) " + String(repeating: ".", count: 250)),
            ]
            return Record(entity: Library.film, values: values, links: ["studio": [skewed()]])
        }
        let studios = (0...200).map { Record(entity: Library.studio, values: ["id": .integer($0)]) }
        let library = try Library(studios + films.shuffled(using: &dice))
        var model = Library.model
        model.entities[Library.film].indexes += [[.attribute(3)], [.attribute(5)]]
        try library.adopt(model)
        return library
    }

    private static let filters = [
        "year=eq.0", "year=eq.7", "year=gt.190", "year=in.(3,4)", "year=is.null", "studio_id=eq.0", "studio_id=eq.9",
        "score=gte.9", "score=gte.0.1", "score=gt.1&score=lt.9", "added=gte.1970-01-01T02:10:00Z", "id=gt.100",
        "added=lt.1970-01-01T02:00:00Z", "id=lt.50", "%22order%22=eq.0", "%22order%22=eq.5", "title=like.f79*",
        "title=ilike.*77 *", "or=(year.eq.7,score.gte.9)", "or=(year.eq.0,id.eq.5)", "year=neq.0",
    ]
    private static let orders = ["", "order=year.desc", "order=score.desc", "order=added", "order=order,id.desc"]
    private static let pages = ["", "limit=1", "limit=20", "limit=20&offset=200"]

    @Test(arguments: UInt64(1)...(ThisProcess.variable("SYNCD_PLAN_SEEDS").flatMap { UInt64($0) } ?? 2))
    func aPlanCostsLittleMoreThanTheBest(seed: UInt64) throws {
        var dice = SeededGenerator(seed: seed)
        func pick(_ options: [String]) -> String { options[Int.random(in: options.indices, using: &dice)] }
        try Self.library.get().service.pool.read { snapshot in
            let (runner, schema) = (snapshot.runner, snapshot.schema)
            func measure(_ find: () throws -> [Int64]) rethrows -> (rows: [Int64], work: Int) {
                defer { runner.finish() }
                let before = runner.work
                return (try find(), runner.work - before)
            }
            for round in 0..<40 {
                // Of two tests of one column SQLite seeks by either, so the best plan for those is a matter of luck.
                var parts: [String] = []
                while parts.count <= round % 3 {
                    let filter = pick(Self.filters)
                    if !parts.contains(where: { $0.prefix(3) == filter.prefix(3) }) { parts.append(filter) }
                }
                parts += [pick(Self.orders), pick(Self.pages)]
                let target = "?" + parts.joined(separator: "&")
                let query = try QueryParser(schema: schema).query(of: "film", Request(target: target).parameters())
                let scope = Scope(query, in: schema)
                var others = [scope, scope.entering(.scan)]
                for index in scope.table.indexes {
                    others += [true, false].map { scope.entering(Entry(indexed: index, sorts: $0)) }
                }
                let chosen = try measure { try runner.rowids(of: query, in: schema) }
                var best = Int.max
                for other in others {
                    // A plan that takes longer than the chosen one is of no interest, and would slow the test.
                    let run = try measure {
                        try runner.within(work: other === scope ? 1 << 40 : chosen.work) {
                            try runner.rowids(of: other, in: schema)
                        } ?? chosen.rows
                    }
                    let isSame = run.rows == chosen.rows
                    #expect(isSame, "\(target)")
                    best = min(best, run.work)
                }
                // Each row of the answer is fetched once more to be written, whatever the plan.
                let floor = chosen.rows.count * QueryRunner.pageCost + 20_000
                #expect(chosen.work <= 4 * best + floor, "\(target)")
                let total = try runner.count(query, in: schema, isPaged: false)
                if query.limit == nil { #expect(total == chosen.rows.count, "\(target)") }
            }
        }
    }

    /// Walking the key's index past the filter takes about 400,000.
    @Test(arguments: [
        ("score=gte.9", 30_000), ("score=gte.9&limit=20", 30_000), ("score=gte.0.1&limit=20", 10_000),
        ("studio_id=eq.0&limit=20", 10_000), ("year=eq.0&score=gte.9", 30_000), ("%22order%22=eq.5", 120_000),
        ("title=ilike.*777 *", 120_000), ("title=like.f799*", 30_000),
        ("select=year,count()&%22order%22=eq.5", 120_000),
    ])
    func aFilterTakesItsOwnWay(parameters: String, most: Int) throws {
        try Self.library.get().service.pool.read { snapshot in
            let (runner, schema) = (snapshot.runner, snapshot.schema)
            let query = try QueryParser(schema: schema).query(
                of: "film", Request(target: "?" + parameters).parameters())
            let before = runner.work
            try Sink { _ in }.putAll(runner.rows(of: query, in: schema), as: .array, deadline: Deadline(nil))
            #expect(runner.work - before < most)
        }
    }
}
