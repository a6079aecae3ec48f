import SyncdJSONStream
import SyncdSQLite
import Testing

@testable import SyncdLocalStore
@testable import SyncdQueryServer

/// It is asked every thousand steps of SQLite, and at each callback.
final class Meter: Allowance {
    var checks = 0

    func check() { checks += 1 }
}

/// What queries cost, in SQLite's plans and in steps. No clock is read.
struct PlanTests {
    /// 40 studios, 4,000 films and 2,000 characters, with three characters to a film.
    private static let library = Result {
        func number(_ value: Int) -> JSONLiteral { .number(String(value)) }
        let studios = (0..<40).map { Record(entity: 0, values: ["id": number($0), "name": .string("s\($0)")]) }
        let characters = (0..<2000).map {
            Record(entity: 2, values: ["name": .string("c\($0)"), "age": number($0 % 90)])
        }
        let films = (0..<4000).map { id in
            Record(
                entity: 1, values: ["id": number(id), "year": number(id / 2), "title": .string("f\(id)")],
                links: ["studio": [number(id % 40)], "characters": (0..<3).map { .string("c\((id + $0 * 7) % 2000)") }])
        }
        return try Library(studios + characters + films)
    }

    private func run(_ entity: String, _ parameters: String) throws -> (plans: [String], checks: Int) {
        let library = try Self.library.get()
        let connection = try StoreView.open(path: library.store.path)
        let (runner, schema, meter) = (try QueryRunner(connection), QuerySchema(Library.model), Meter())
        defer { runner.finish() }
        runner.allowance = meter
        let query = try QueryParser(schema: schema).query(of: entity, Request(target: "?" + parameters).parameters())
        try Sink { _ in }.putAll(runner.rows(of: query, in: schema), as: .array, deadline: Deadline(nil))
        let checks = meter.checks
        let plans = try runner.leased.map { sql, _ in
            let plan = try connection.prepare("EXPLAIN QUERY PLAN " + sql)
            var steps: [String] = []
            while try plan.nextRow() { steps.append(plan.bytes(3).string) }
            return steps.joined(separator: "; ")
        }
        return (plans, checks)
    }

    @Test(arguments: [
        ("studio", "id=eq.1&select=films(id)&films.year=gt.5&films.order=year.desc&films.limit=2"),
        ("studio", "id=eq.1&select=cast(name)&cast.name=gt.c1"),
        ("film", "id=eq.1&select=studio(id),...studio(name),characters(name,films(id)),scenes(maker(id))"),
        ("character", "name=eq.c1&select=films!inner(studio!inner())&films.year=in.(0,1)&films.studio.name=eq.s1"),
    ])
    func anEmbedIsALookupPerParent(entity: String, parameters: String) throws {
        let plans = try run(entity, parameters).plans
        #expect(plans.count > 1)
        for plan in plans {
            let steps = plan.split(separator: "; ")
            // `_0` and `(subquery)` hold the few rowids of a step.
            let scans = steps.filter { $0.hasPrefix("SCAN") && !$0.hasPrefix("SCAN _") && !$0.hasPrefix("SCAN (") }
            #expect(
                scans.isEmpty && !plan.contains("AUTOMATIC") && !plan.contains("(year") && !plan.contains("name>"),
                "\(plan)")
        }
    }

    @Test(arguments: ["order=year.desc&limit=20", "year=lte.900&order=year.desc&limit=20", "order=year&limit=20"])
    func orderWithLimitReadsTheIndex(parameters: String) throws {
        let (plans, checks) = try run("film", parameters)
        #expect(plans[0].contains("film(year)") && !plans[0].contains("B-TREE"), "\(plans)")
        #expect(checks < 5)
    }

    @Test(arguments: [
        "year=in.(7,8)&title=fts.f14", "year=eq.7&title=fts.f14",
    ])
    func aValueThatManyShareIsNotTheWayIn(parameters: String) throws {
        let plans = try run("film", parameters).plans
        #expect(plans.last?.hasPrefix("SEARCH t") == true && plans.last?.contains("film(year)") == false, "\(plans)")
    }

    /// Asking every film would take 4,000 checks.
    @Test(arguments: [
        ("film", "select=id,characters!inner()&characters.name=eq.c7"),
        ("film", "select=id,characters!inner()&characters.name=eq.c7&order=year.desc&limit=20"),
        ("film", "select=id,characters!inner()&characters.age=gt.3&limit=20"),
        ("film", "select=id,characters!inner()&id=eq.7"),
        ("film", "select=id,c:characters(),s:studio()&c.name=eq.c7&s.name=eq.s1&or=(c.not.is.null,s.not.is.null)"),
        ("character", "select=name,films!inner(studio!inner())&films.studio.name=eq.s1"),
        ("studio", "select=id,cast!inner()&cast.name=eq.c7"),
        ("studio", "select=id,films!inner()&films.year=gt.3"),
    ])
    func aFilterCostsLittleFromEitherEnd(entity: String, parameters: String) throws {
        #expect(try run(entity, parameters).checks < 100)
    }
}
