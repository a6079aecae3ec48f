import SyncdLocalStore
import SyncdModel
import Testing

/// Observations name their country by its two letters, while its key has three.
struct KeyByValueTests {
    private static let countries = "[{'id':'NOR','iso2':'NO'},{'id':'SWE','iso2':'SE'}]"
    private static let observations = """
        [{'country':'NO','year':1,'value':5,'notes':[{'n':1}]},{'country':'SE','year':1,'value':6},
         {'country':'XX','year':1,'value':7,'notes':[{'n':2}]}]
        """

    private let mirror: Mirror

    init() throws {
        mirror = try Mirror(
            """
            entities:
              country: {key: id, unique: [iso2], attributes: {id: text, iso2: text}}
              observation:
                key: [country, year]
                attributes: {year: integer, value: integer, source: text}
                relationships: {country: {to: country}, notes: {to: note, many: true, delete: cascade}}
              note: {key: [observation, n], attributes: {n: integer}, relationships: {observation: {to: observation}}}
            feeds:
              countries: {url: c.json, entity: country}
              observations: {url: o.json, entity: observation, map: {country: {by: iso2}}}
              sources: {url: s.json, entity: observation}
            """)
    }

    private func rows() throws -> [String] {
        try [
            "SELECT country_id, year, value, source FROM observation",
            "SELECT observation_country_id, observation_year, n FROM note", "PRAGMA foreign_key_check",
        ].map(
            mirror.rows)
    }

    @Test(arguments: [[0, 1, 2], [1, 0, 2], [2, 1, 0], [1, 2, 0]])
    func anyOrderGivesTheSameRows(order: [Int]) throws {
        let documents = [
            ("countries", Self.countries), ("observations", Self.observations),
            ("sources", "[{'country':'NOR','year':1,'source':'ssb'}]"),
        ]
        for index in order { try mirror.refresh(documents[index].0, documents[index].1) }
        #expect(try rows() == ["NOR:1:5:ssb SWE:1:6:-", "NOR:1:1", ""])
        let again = try mirror.refresh("observations", Self.observations)
        #expect(again.entities.isEmpty && again.held == 1)
        #expect(again.problems.first?.message.contains(#"waits for the country with iso2 "XX""#) == true)
        #expect(try mirror.store.feedRecords().map(\.rows) == [2, 3, 1])
        try mirror.refresh("observations", "[]")
        #expect(try rows() == ["NOR:1:-:ssb", "", ""])
    }

    @Test func theKeyFollowsTheValueWithNoNewRefresh() throws {
        try mirror.refresh("countries", Self.countries)
        try mirror.refresh("observations", Self.observations)
        let steps = [
            ("[{'id':'NOR','iso2':'SE'},{'id':'SWE','iso2':'NO'}]", "NOR:1:6:- SWE:1:5:-", "SWE:1:1"),
            ("[{'id':'SWE','iso2':'XX'}]", "SWE:1:7:-", "SWE:1:2"),
            (Self.countries, "NOR:1:5:- SWE:1:6:-", "NOR:1:1"),
        ]
        for (countries, observations, notes) in steps {
            try mirror.refresh("countries", countries)
            #expect(try rows() == [observations, notes, ""], "after \(countries)")
            #expect(try mirror.store.feedRecords().map(\.rows)[1] == 3)
        }
    }
}
