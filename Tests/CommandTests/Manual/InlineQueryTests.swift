import Foundation
import SyncdHTTPClient
import SyncdTestSupport
import Testing

/// Sends each example in the prose and the tables of docs/queries.md to a daemon.
struct InlineQueryTests {
    private static let configuration = """
        entities:
          studio:
            key: id
            attributes: {id: integer, name: text}
            relationships:
              films: {to: film, many: true, inverse: studio}
              mascot: {to: character}
          film:
            key: id
            search: [title]
            attributes: {id: integer, title: text, year: integer, rating: {type: enum, values: [G, PG]}, extra: json}
            relationships:
              studio: {to: studio}
              hero: {to: character}
              characters: {to: character, many: true, ordered: true}
          character: {key: name, attributes: {name: text}}
          item: {key: id, attributes: {id: integer}}
        feeds:
          studios: {url: UP/studios, entity: studio}
          items: {url: UP/items, entity: item}
        """

    private static let studios = """
        [{"id": 1, "name": "Paper Lantern", "mascot": {"name": "Rivet"}, "films": [
           {"id": 1, "title": "Tin Tide", "year": 2008, "rating": "G", "hero": {"name": "Kelp"},
            "characters": [{"name": "Rivet"}, {"name": "Kelp"}],
            "extra": {"tags": ["sea", "robots"], "cut": {"minutes": 88}, "language": "en"}},
           {"id": 2, "title": "Tin Tide: Low Water", "year": 2013, "rating": "PG", "characters": [{"name": "Rivet"}],
            "extra": {"tags": ["sand"], "cut": {"minutes": 101}, "language": "fr"}}]},
         {"id": 2, "name": "Northlight", "films": [
           {"id": 3, "title": "Salt, Inc.", "year": 1999},
           {"id": 4, "title": "The Moth Hour", "rating": "G"},
           {"id": 5, "title": "Moths 2", "year": 2013, "rating": "PG"}]}]
        """

    /// The request that an example stands in, at the `@`, and the answer without its quotes.
    private typealias Use = (request: String, answer: String)

    private static func ids(_ ids: some Sequence<Int>) -> String { ids.map { "{id:\($0)}" }.joined(separator: ",") }
    private static func films(_ found: Int...) -> Use { ("/film?select=id&@", ids(found)) }
    private static func embed(_ answer: String) -> Use { ("/film?id=eq.1&select=@", answer) }

    private static let uses: [String: Use] = [
        "year=gte.2000": films(1, 2, 5),
        #"title=in.("Salt, Inc.",Tin Tide)"#: films(1, 3),
        "rating=is.null": films(3),
        "rating=isdistinct.G": films(2, 3, 5),
        "title=ilike.*tide*": films(1, 2),
        #"title=match.\d$"#: films(5),
        #"extra=cs.{"tags":["sea"]}"#: films(1),
        "title=fts.tide&!water": films(1),
        "title=plfts.water tin": films(2),
        "title=wfts.tide -water": films(1),
        "title=like(any).{Tin*,*Hour}": films(1, 2, 4),
        "or=(year.lt.2010,and(rating.eq.PG,title.not.like.*2))": films(1, 2, 3),
        "extra->cut->minutes=gt.90": films(2),
        "extra->>language=eq.en": films(1),

        "select=title,released:year,extra->>language": (
            "/film?id=eq.1&@", "{title:Tin Tide,released:2008,language:en}"
        ),
        "select=year::text": ("/film?id=eq.1&@", "{year:'2008'}"),
        "select=studio_id,count(),latest:year.max()": (
            "/film?@", "{studio_id:1,count:2,latest:2013},{studio_id:2,count:3,latest:2013}"
        ),
        "order=year.desc.nullslast,title": films(5, 2, 1, 3, 4),
        "limit=20&offset=40": ("/item?@", ids(40...59)),

        "select=title,studio(name),characters(name)": (
            "/film?id=eq.1&@", "{title:Tin Tide,studio:{name:Paper Lantern},characters:[{name:Rivet},{name:Kelp}]}"
        ),
        "cast:characters(name)": embed("{cast:[{name:Rivet},{name:Kelp}]}"),
        "character(name)": ("/studio?select=@", "{character:{name:Rivet}},{character:null}"),
        "character!hero(name)": embed("{character:{name:Kelp}}"),
        "...studio(made_by:name)": embed("{made_by:Paper Lantern}"),
        "maker:studio_id(name)": embed("{maker:{name:Paper Lantern}}"),
        "...characters(names:name)": embed("{names:[Rivet,Kelp]}"),
        "characters(count)": embed("{characters:[{count:2}]}"),
        "films(year.min())": ("/studio?select=@", "{films:[{min:2008}]},{films:[{min:1999}]}"),
        "characters.name=like.K*": (
            "/film?id=lte.2&select=characters(name)&@", "{characters:[{name:Kelp}]},{characters:[]}"
        ),
        "characters!inner(name)": (
            "/film?select=@", "{characters:[{name:Rivet},{name:Kelp}]},{characters:[{name:Rivet}]}"
        ),
        "characters=not.is.null": ("/film?select=id,characters()&@", ids(1...2)),
        "characters=is.null": ("/film?select=id,characters()&@", ids(3...5)),
        "characters()": ("/film?select=id,@", ids(1...5)),
        "order=studio(name)": films(3, 4, 5, 1, 2),
    ]

    /// Code that looks like an example, but is a form to fill in or a header.
    private static let others: Set = [
        "column=OPERATOR.value", ".or=", ".order=", ".limit=", ".offset=", "or=(…)", "Prefer: count=exact",
    ]

    private let site: Site
    private let page: Page
    private let daemon: ChildProcess

    init() async throws {
        page = try Page("docs/queries.md")
        site = try Site(Self.configuration)
        site.serve(Self.studios, at: "/studios")
        site.serve(Site.rows(100))
        daemon = try await site.daemon()
    }

    /// Digits keep single quotes, so that a cast shows.
    private func answer(_ response: HTTPResponse) -> String {
        response.text.replacing(/"(\d+)"/) { "'\($0.1)'" }.filter { $0 != "\"" && !$0.isNewline }
    }

    @Test func eachParameterGivesItsRows() throws {
        let spans = try ["Filters", "Columns, order and pages", "Related rows"].flatMap { try page.section($0).spans }
        let examples = Set(spans.filter { $0.contains(/=|\w\(/) }).subtracting(Self.others)
        #expect(Set(Self.uses.keys).subtracting(examples) == [], "these have left the page")
        for example in examples.sorted() {
            // The examples are unescaped, so an `&` is part of a value unless a parameter follows.
            let escaped = example.replacing(/[^\w=&]|&(?!\w+=)/) {
                $0.0.utf8.map { String(format: "%%%02X", $0) }.joined()
            }
            guard let use = Self.uses[example] else {
                Issue.record("`uses` has no answer for \(example)")
                continue
            }
            #expect(try answer(site.ask(use.request.replacing("@", with: escaped))) == "[\(use.answer)]", "\(example)")
        }
    }

    @Test func theHeadersTakeAndStateAPage() throws {
        let section = try page.section("Columns, order and pages")
        func value(_ name: String) throws -> String {
            try section.span(startingWith: name + ": ").replacing(name + ": ", with: "")
        }
        let part = try site.ask("/item", headers: ["Range": value("Range")])
        #expect(answer(part) == "[\(Self.ids(40...59))]")
        #expect(try part.headers["Content-Range"] == value("Content-Range"))
        let counted = try site.ask("/item", headers: ["Range": value("Range"), "Prefer": value("Prefer")])
        #expect(counted.status == 206)
        #expect(try counted.headers["Content-Range"] == value("Content-Range").replacing("*", with: "100"))
    }

    @Test func theRoutesGiveSQLAndTheModel() throws {
        let answers = try page.section("SQL and the model").spans.filter { $0.hasPrefix("/") }.map {
            try answer(site.ask($0))
        }
        try #require(answers.count == 3)
        #expect(answers[0] == "[{count(*):5}]")
        #expect(answers[1].contains("inverse:films"))
        #expect(answers[2].contains("openapi:3.1"))
    }
}
