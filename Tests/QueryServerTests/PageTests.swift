import SyncdJSONStream
import SyncdModel
import Testing

@testable import SyncdLocalStore
@testable import SyncdQueryServer

/// Pages of an order in which many rows tie.
struct PageTests {
    private static func number(_ value: Int) -> JSONLiteral { .number(String(value)) }

    /// The first third of the films has no year, and the others have one of two. All scenes are of one film.
    private static func library(films count: Int) throws -> Library {
        let films = (0..<count).map { id in
            var film = Record(entity: Library.film, values: ["id": number(id), "title": .string("f\(id % 2)")])
            if id >= count / 3 { film.values["year"] = number(id * 3 / count) }
            return film
        }
        let scenes = (0..<count).map {
            Record(entity: Library.scene, values: ["number": number($0)], links: ["film": [number(0)]])
        }
        let library = try Library(films.reversed() + scenes)
        var model = Library.model
        model.entities[Library.film].indexes.append([.attribute(1), .attribute(2)])
        try library.adopt(model)
        return library
    }

    private static let libraries = Result { (small: try library(films: 600), large: try library(films: 6000)) }

    private func read(_ target: String, in library: Library) throws -> (rows: [JSONLiteral], checks: Int) {
        try library.service.pool.read { snapshot in
            let (request, meter) = (Request(target: target), Meter())
            let query = try QueryParser(schema: snapshot.schema)
                .query(of: String(request.path.dropFirst()), request.parameters())
            snapshot.runner.allowance = meter
            let body = try library.service.answers.body { sink in
                try sink.putAll(
                    snapshot.runner.rows(of: query, in: snapshot.schema), as: .array, deadline: Deadline(nil))
            }
            guard case .array(let rows) = try JSONLiteral(parsing: Answer(Response(headers: [], body: body)).text)
            else {
                return ([], meter.checks)
            }
            return (rows, meter.checks)
        }
    }

    private static let orders = [
        "/film?order=year", "/film?order=year.nullsfirst", "/film?order=year.desc", "/film?order=year.desc.nullslast",
        "/film?order=year.desc,id", "/film?order=year,id.desc", "/film?order=year.desc,id.desc",
        "/film?year=lte.1&order=year.desc", "/film?year=eq.2", "/film?order=title,year",
        "/film?order=title.desc,year.desc.nullslast", "/film?title=eq.f1&order=year.desc",
        "/film?and=(title.eq.f1)&order=year.desc.nullslast", "/scene?order=film_id.desc",
    ]

    /// A thousand rows or more tie with each page, and sorting them takes over ten steps each.
    @Test(arguments: orders, ["&limit=20", "&limit=5&offset=15"])
    func aPageDoesNotReadAllTheRowsThatTie(order: String, page: String) throws {
        let found = try read(order + page, in: Self.libraries.get().large)
        #expect(found.rows.count == (page == "&limit=20" ? 20 : 5))
        #expect(found.checks < 10)
    }

    @Test(arguments: orders) func aPageIsItsPartOfTheWholeOrder(order: String) throws {
        let library = try Self.libraries.get().small
        let all = try read(order, in: library).rows
        for (offset, limit) in [
            (0, 1), (0, 200), (90, 20), (150, 17), (150, 18), (190, 220), (200, 1), (590, 20), (600, 1),
        ] {
            let page = try read(order + "&offset=\(offset)&limit=\(limit)", in: library).rows
            #expect(page == Array(all.dropFirst(offset).prefix(limit)), "\(limit) from \(offset)")
        }
    }

    @Test func anIndexEndsInTheKeyWhereTiesAreLikely() {
        var model = Library.model
        let (id, title, year, score, added) = (
            Field.attribute(0), Field.attribute(1), Field.attribute(2), Field.attribute(3), Field.attribute(5)
        )
        model.entities[Library.film].unique = [[title]]
        model.entities[Library.film].indexes = [[year], [year, id], [title], [added], [score], [score, id]]
        let indexes = Layout(model).indexes(of: Library.film).map { $0.columns.map(\.name).joined(separator: ",") }
        #expect(indexes == ["title", "year,id", "added", "score", "score,id", "studio_id"])
    }
}
