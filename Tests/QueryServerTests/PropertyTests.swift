import SyncdJSONStream
import SyncdTestSupport
import Testing

@testable import SyncdLocalStore
@testable import SyncdQueryServer

struct PropertyTests {
    @Test(arguments: UInt64(1)...4) func randomQueriesAgreeWithPlainEvaluation(seed: UInt64) throws {
        var dice = SeededGenerator(seed: seed)
        let world = World(dice: &dice)
        let library = try Library(world.records.flatMap(\.self).shuffled(using: &dice))
        var nonEmpty = 0
        for round in 0..<100 {
            let query = RandomQuery(entity: round % 4, dice: &dice)
            let rows = Array(world.records[query.entity].indices)
            let expected = query.answer(rows, in: world)
            let total = query.matching(rows, in: world).count
            nonEmpty += expected.isEmpty ? 0 : 1
            let request = Request(target: "?" + query.parameters)
            // Existence tests are answered from the parents' end, from both, and from the far end.
            for gatherLimit in [0, 8, 1000] {
                try library.service.pool.read { snapshot in
                    let name = Library.model.entities[query.entity].name
                    let parsed = try QueryParser(schema: snapshot.schema).query(of: name, request.parameters())
                    (snapshot.runner.gatherLimit, snapshot.runner.tieLimit) = (gatherLimit, round % 3)
                    snapshot.runner.smallTable = gatherLimit == 8 ? .max : 0
                    let body = try library.service.answers.body { sink in
                        try sink.putAll(
                            snapshot.runner.rows(of: parsed, in: snapshot.schema), as: .array, deadline: Deadline(nil))
                    }
                    let found = try Answer(Response(headers: [], body: body)).text
                    let count = try snapshot.runner.count(parsed, in: snapshot.schema, isPaged: false)
                    try #require(
                        found == JSONLiteral.array(expected).description && count == total,
                        "seed \(seed), gathering \(gatherLimit): /\(name)?\(query.parameters)")
                }
            }
        }
        #expect(nonEmpty > 30)
    }
}
