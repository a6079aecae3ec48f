import SyncdJSONStream
import SyncdModel
import Testing

@testable import SyncdQueryServer

/// A short page is first read on the guess that none of its rows tie.
struct TieTests {
    /// By id. The index has them in the order of their insertion, which is against the order of their keys.
    private static let scores: [Int?] = [5, 20, 20, 30, 40, 50, 50, 50, 60, 70, 80, nil, nil]
    private static let library = Result {
        let films = scores.enumerated().reversed().map { id, score in
            Record(
                entity: Library.film,
                values: ["id": .number("\(id)"), "score": score.map { .number("\($0)") } ?? .null])
        }
        let library = try Library(films)
        // An index on a real does not go on with the key, so only there is a guess made.
        var model = Library.model
        model.entities[Library.film].indexes.append([.attribute(3)])
        try library.adopt(model)
        return library
    }

    /// A limit of 1,000 is too large for a guess.
    @Test(
        arguments: ["score", "score.desc", "score.nullsfirst", "score.desc.nullslast"],
        ["", "score=lte.@&", "score=gte.@&"])
    func aPageIsTheStartOfTheWholeList(order: String, filter: String) throws {
        let library = try Self.library.get()
        for limit in 1...14 {
            // Each starts with no guess gone wrong, and later bounds find the shape as earlier ones left it.
            let service = ReadService(storePath: library.store.path)
            for bound in [80, 60, 5, 45, 50, 20, 70] {
                let target = "/film?select=id&\(filter.replacing("@", with: "\(bound)"))order=\(order)&limit="
                let whole = try library.get(target + "1000", ["Accept": "text/csv"]).text.split(
                    whereSeparator: \.isNewline)
                let request = Request(target: target + "\(limit)", headers: [Header("Accept", "text/csv")])
                let page = try Answer(service.respond(to: request))
                #expect(
                    page.text.split(whereSeparator: \.isNewline) == Array(whole.prefix(limit + 1)), "\(target)\(limit)")
                let shown = min(limit, whole.count - 1)
                #expect(page.headers["Content-Range"]?.hasPrefix("0-\(shown - 1)/") == true)
            }
        }
    }

    @Test func tiesGoByKey() throws {
        let text = try Self.library.get().get("/film?select=id&score=gte.40&order=score&limit=2").text
        #expect(text == #"[{"id":4},{"id":5}]"#)
    }
}
