import SyncdTestSupport
import Testing

/// When a server renames the key of one kind of record, the other kinds keep rule 2 from failing the refresh.
struct RenamedKeyTests {
    @Test(arguments: ["", "for_each: city,"])
    func aLoadWithNoKeysDeletesNothing(option: String) async throws {
        let site = try Site(
            """
            entities:
              city: {key: id, attributes: {id: integer}}
              stop: {key: id, attributes: {id: integer}}
              line: {key: id, attributes: {id: integer}}
            feeds:
              cities: {url: UP/cities, entity: city}
              network:
                {url: "UP/\(option.isEmpty ? "1" : "{id}")", \(option)
                 load: [{entity: stop, records: stops}, {entity: line, records: lines}]}
            """)
        site.serve(#"[{"id": 1}]"#, at: "/cities")
        func refresh(stops: String, lines: String, status: Int32) async throws -> (rows: String, isWarned: Bool) {
            site.serve(#"{"stops": [\#(stops)], "lines": [\#(lines)]}"#, at: "/1")
            let errors = try await site.run("refresh", status: status).errors
            let rows = try await site.select("SELECT id FROM stop UNION SELECT id FROM line ORDER BY id")
            return (rows, errors.contains("no record at `stops` has a usable key, so the rows of stop stay listed"))
        }
        let (stops, lines) = (#"{"id": 1}, {"id": 2}"#, #"{"id": 8}, {"id": 9}"#)
        #expect(try await refresh(stops: stops, lines: lines, status: 0) == ("1 2 8 9", false))
        #expect(
            try await refresh(stops: #"{"uid": 1}, {"uid": 2}"#, lines: #"{"id": 8}"#, status: 3) == ("1 2 8", true))
        #expect(try await refresh(stops: #"{"id": 1}, {"uid": 2}"#, lines: lines, status: 3) == ("1 8 9", false))
        #expect(try await refresh(stops: "", lines: lines, status: 0) == ("8 9", false))
    }
}
