import SyncEngine
import SyncdBytes
import SyncdLocalStore
import SyncdModel
import Testing

@Suite struct CSVTests {
    private static let stops = "stop: {key: id, attributes: {id: integer, stop_name: text}}"

    private func page(_ body: String, _ options: String = "") throws -> MappedPage {
        try MappedPage(Self.stops, feed: "entity: stop, format: csv, \(options)", body)
    }

    @Test(arguments: [
        "id,stop_name\n1,Zoë\n2,\"a,b;c\"\n", "\u{feff}id;stop_name\r\n1;Zoë\r\n2;\"a,b;c\"",
        "id\tstop_name\r1\tZoë\r2\ta,b;c\r",
        "sep=|\r\nid|stop_name\n1|Zoë\n2|a,b;c\n", "ID , Stop Name,\n\n1, Zoë ,\n  \n,,\n2, \"a,b;c\" ,\n",
        "\"Big\" stops, as of May\nStop;;More\n\nstop-name;x;id\nZoë;;1\n\"a,b;c\";;2\n",
        "id,stop_name\n1,Zoë\nid,stop_name\n2,\"a,b;c\"\n", "Stop_Name,id,stop_name\nx,1,Zoë\ny,2,\"a,b;c\"\n",
    ])
    func eachWayOfSavingGivesTheSameRecords(body: String) throws {
        #expect(try page(body).records == ["stop(1) stop_name=Zoë", "stop(2) stop_name=a,b;c"])
    }

    @Test func cellsKeepTheirText() throws {
        let page = try page("id,stop_name\n1,\n2,\"\"\n3,5\" disk\n4,\" a\r\n\"\"b\"\"\"\n5\n6,C:\\new")
        let names = page.records.map { $0.drop { $0 != "=" }.dropFirst() }
        #expect(names == ["null", "", "5\" disk", " a\r\n\"b\"", "null", "C:\\new"])
    }

    @Test func problemsArePlacedByRowAndColumn() throws {
        let page = try page(
            "Stops\r\n\r\nID,stop_name,kind\r\n1,\"a\r\nb\",bus\r\nx,c,bus\r\n3,d,e,bus\r\n", "where: {kind: bus}")
        #expect(page.problems == [#"bad_value row 5, column "ID""#, "bad_value row 6"])
        #expect(page.records.last == "stop(3) rejected" && page.paths == ["row 4", "row 6"])
    }

    @Test func theDelimiterAndTheHeaderCanBeStated() throws {
        let stated = try page("id^is a number\n\nid^stop_name\n1^a,b\n", "delimiter: '^', header_row: 3")
        let none = try page("a,b;1\n", "delimiter: ';', header_row: none, map: {id: '[1]', stop_name: '[0]'}")
        let byPosition = try page("Title\nstop_name\n\"a,b\"\n", "map: {id: $index}")
        #expect(stated.records + none.records == ["stop(1) stop_name=a,b", "stop(1) stop_name=a,b"])
        #expect(byPosition.records == ["stop(0) stop_name=a,b"])
        #expect(try page("id,stop_name\n").records == [])
    }

    @Test(arguments: [
        ("id,value\n1,a\n\n2,\"cut", "", "a quote in row 4 is never closed"),
        ("id,value\n1,\"Big\" Joe\n2,\"b\"\n", "", "row 2 has text after a closing quote"), ("\r\n", "", "empty"),
        ("uid,value\n1,a\n", "", #"no row of the CSV has the key's column "id". Row 1 has columns "uid", "value""#),
        ("id,value,x,Value,value\n", "", #"columns 2 ("value") and 5 ("value")"#),
        ("[{\"id\":1}]", "", "`format: json`"),
        ("<html><p>Sign in</p>", "header_row: none", "HTML or XML"), ("1,5;2\n", "header_row: none", "`delimiter`"),
        ("Try again later", "map: {id: $index}", "any column that the map reads"),
        ("id\n1\nx\n", "on_reject: fail", #"at row 3, column "id""#),
    ])
    func whatIsNotATableFails(body: String, options: String, words: String) {
        let failure = MappedPage.failure(feed: "entity: item, format: csv, \(options)", body)
        #expect(failure.contains(words), "\(failure)")
    }

    @Test func aHeaderPastItsLimitIsToldAsSuch() {
        let body = String(repeating: "x", count: 2 << 20) + ",id\n1,2\n"
        #expect(MappedPage.failure(feed: "entity: item, format: csv", body).contains("larger than 1 MiB"))
    }

    @Test func rowsAndCellsMayCrossPiecesAndThreads() throws {
        let values = (0..<3000).map { "\($0) \"" + String(repeating: "é\n", count: $0 == 7 ? 60_000 : $0 % 300) }
        let rows = values.enumerated().map { "\($0),\"\($1.replacing("\"", with: "\"\""))\"\r\n" }
        let page = try page("id,stop_name\r\n" + rows.joined())
        #expect(
            page.records == values.enumerated().map { "stop(\($0)) stop_name=\($1)" } && page.paths.last == "row 3001")
    }

    @Test func oneMapperFollowsEachPagesOwnHeaderAndFormat() throws {
        let first = try MappedPage(Self.stops, feed: "entity: stop", "ID,Stop Name\n1,a\n") { $0.path = "/a.CSV" }
        var second = Page(body: ArraySource(Array("stop-name;id\nb;2\n".utf8)))
        second.contentType = "text/csv"
        var third = Page(body: ArraySource(Array(#"[{"id":3,"stop_name":"c"}]"#.utf8)))
        third.contentType = "text/csv"
        let records = try first.records + first.next(second) + first.next(third)
        #expect(records == ["stop(1) stop_name=a", "stop(2) stop_name=b", "stop(3) stop_name=c"])
        #expect(first.mapper.usage.warnings == [])
    }
}
