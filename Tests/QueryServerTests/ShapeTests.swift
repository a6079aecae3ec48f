import SyncdModel
import Testing

@testable import SyncdLocalStore
@testable import SyncdQueryServer

/// A query whose shape has been seen before.
struct ShapeTests {
    /// Each value in turn stands at every `@`.
    @Test(arguments: [
        "/film?id=eq.@", "/film?id=gt.@&id=lte.4&order=year.desc&limit=2", "/film?or=(id.gt.1,year.eq.1995)&order=eq.@",
        "/film?sequel=is.false&not.and=(id.eq.3,year.gt.0)&id=neq.@&%22order%22=gte.@", "/film?title=gt.@&select=title",
        "/film?select=id,studio(name),characters(name)&id=eq.@&characters.age=gt.@", "/film?extra->tags->>0=gt.@",
        "/film?select=id,...studio(name)&studio.id=eq.1&id=gte.@", "/film?select=id,characters!inner()&id=gte.@",
        "/film?select=id,characters(name)&characters.name=like.W*&id=eq.@", "/film?select=year,count()&id=lt.@",
        "/film?id=gte.@&title=ilike.*a*", "/film?select=id,title::int&id=eq.@", "/scene?film_id=eq.@&number=eq.1",
        "/film?id=gte.@&and=(id.gt.0,or(id.eq.0,id.gt.1))", "/film?select=eq.@",
    ])
    func answersAsItWouldTheFirstTime(target: String) throws {
        let library = try Library.shared.get()
        let practised = ReadService(storePath: library.store.path)
        for (value, range) in [("6", nil), ("1", nil), ("x", nil), ("2", "1-1"), ("2", nil), ("", nil), ("6", nil)] {
            let request = Request(
                target: target.replacing("@", with: value), headers: range.map { [Header("Range", $0)] } ?? [])
            let again = try Answer(practised.respond(to: request))
            let first = try Answer(ReadService(storePath: library.store.path).respond(to: request))
            #expect(again.text == first.text && again.status == first.status, "\(value)")
            #expect(["ETag", "Content-Range"].allSatisfy { again.headers[$0] == first.headers[$0] })
        }
    }

    @Test(arguments: ["id=eq.@", "id=eq.@&select=id,studio(name)", "year=lte.@&order=year.desc,id.desc&limit=20"])
    func writesNoSQL(parameters: String) throws {
        let library = try Library(Library.samples())
        let leases = try ["2010", "1", "2"].map { value in
            try library.service.pool.read { snapshot in
                let request = Request(target: "?" + parameters.replacing("@", with: value))
                var leased = 0
                try snapshot.query(of: "film", request.parameters()).withRows(from: snapshot.runner) { rows in
                    try Sink { _ in }.putAll(rows, as: .array, deadline: Deadline(nil))
                    leased = snapshot.runner.leased.count
                }
                return leased
            }
        }
        #expect(leases.first == 1 && leases.last == 0)
    }

    @Test func followsTheRowsAndTheModel() throws {
        let library = try Library(Library.samples())
        let target = "/studio?id=gte.1"
        #expect(try library.get(target).status == 200)
        #expect(try library.get(target, ["Accept": "application/vnd.pgrst.object+json"]).status == 406)
        try library.refresh(Library.records(Library.studio, #"[{"id":7}]"#))
        #expect(try library.get(target).text == #"[{"id":7,"name":null}]"#)
        var wider = Library.model
        wider.entities[Library.studio].attributes.append(Attribute(name: "note", type: .text))
        try library.adopt(wider)
        #expect(try library.get(target).text == #"[{"id":7,"name":null,"note":null}]"#)
    }
}
