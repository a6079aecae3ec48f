import Foundation
import SyncdTestSupport
import Testing

/// Runs each file in config/ over its sample, with only the server's address changed.
struct ExampleTests {
    private let token = ["GITHUB_TOKEN": "t0ken"]

    private func example(_ name: String) throws -> Site {
        let text = try projectText("config/" + name)
        let site = try Site(text.replacing(/https:\/\/[a-z.]+\//, with: "UP/"))
        try FileManager.default.copyItem(
            atPath: projectFile("config/samples").path, toPath: site.directory.path + "/samples")
        return site
    }

    private func sample(_ name: String) throws -> String { try projectText("config/samples/" + name) }

    /// The answer as compact JSON, without quotes.
    private func rows(_ site: Site, _ entity: String, _ parameters: String...) async throws -> String {
        try await site.start(["query", entity] + parameters).finish().filter { $0 != "\"" && !$0.isNewline }
    }

    @Test func offline() async throws {
        let site = try example("offline.yaml")
        try await site.run("refresh")
        #expect(try await site.select("SELECT count(*) FROM quake") == "10")
        #expect(
            try await rows(site, "quake", "id=eq.ex0002")
                == "[{id:ex0002,magnitude:2.7,place:5 km SW of Pāhala, Hawaii,time:2025-01-15T02:15:51.120000Z,depth_km:33.05}]"
        )
    }

    @Test func usgsKeepsWhatLeavesTheWindowUntilItExpires() async throws {
        let site = try example("usgs.yaml")
        let path = "/earthquakes/feed/v1.0/summary/2.5_day.geojson"
        let old = try sample("quakes.geojson")
        site.serve(old, at: path)
        try await site.run("refresh")
        #expect(try await rows(site, "quake") == "[]")

        let now = Int(Date().timeIntervalSince1970 * 1000)
        site.serve(old.replacing(/"time": \d+/, with: "\"time\": \(now)"), at: path)
        try await site.run("refresh")
        site.serve(#"{"features": []}"#, at: path)
        try await site.run("refresh")
        #expect(
            try await rows(site, "quake", "select=id,networks(code)", "place=fts.alaska")
                == "[{id:ex0001,networks:[{code:ak},{code:us}]},{id:ex0007,networks:[{code:ak}]}]")
    }

    @Test func animalsLeaveAndReturnWithTheirCategory() async throws {
        let site = try example("animals.yaml")
        try await site.run("refresh")
        #expect(
            try await rows(site, "animal", "id=eq.1", "select=diet,category(name)")
                == "[{diet:Herbivore,category:{name:mammal}}]")
        #expect(
            try await site.select("SELECT name FROM animal WHERE weight_kg = 5400 OR weight_kg IS NULL")
                == "Elephant Axolotl")
        let categories = try sample("categories.json")
        for (text, left) in [(categories.replacing("mammal", with: "fish"), "4 5 6 7"), (categories, "1 2 3 4 5 6 7")] {
            try site.directory.write("samples/categories.json", text)
            try await site.run("refresh")
            #expect(try await site.select("SELECT id FROM animal ORDER BY id") == left)
        }
    }

    @Test func filmsKeepTheOrderOfTheirCharacters() async throws {
        let site = try example("films.yaml")
        try await site.run("refresh")
        #expect(
            try await rows(site, "film", "id=eq.tin-tide-2", "select=decade,characters(name,species)")
                == "[{decade:2010,characters:[{name:Kelp,species:otter},{name:Barnacle,species:crab},{name:Rivet,species:robot}]}]"
        )
        #expect(try await rows(site, "studio", "id=eq.2", "select=cast(name)") == "[{cast:[{name:Ember},{name:Wick}]}]")
        try await site.run("delete", "studio", "id=eq.1")
        #expect(try await site.select("SELECT name FROM character ORDER BY name") == "Ember Wick")
    }

    @Test func gitHubIssuesComeInPagesAndThenIncrementally() async throws {
        let site = try example("github-issues.yaml")
        let path = "/repos/OWNER/REPOSITORY/issues"
        site.serve(.json(try sample("issues-1.json"), headers: ["Link": "</more?page=2>; rel=\"next\""]), at: path)
        site.serve(try sample("issues-2.json"), at: "/more")
        try await site.run("refresh", environment: token)
        site.serve("[]", at: path)
        try await site.run("refresh", environment: token)
        #expect(site.upstream.requests.map { $0.query["since"] } == [nil, nil, "2025-03-05T16:19:00Z"])
        #expect(site.upstream.requests.allSatisfy { $0.headers["authorization"] == "Bearer t0ken" })
        #expect(
            try await rows(site, "issue", "state=eq.open", "select=number,author(id),labels(name)")
                == "[{number:2,author:{id:101},labels:[{name:bug},{name:documentation}]},{number:3,author:{id:102},labels:[]}]"
        )
    }

    @Test func aGraphQLConnectionIsReadToItsEnd() async throws {
        let site = try example("graphql.yaml")
        let (first, second) = (try sample("repositories-1.json"), try sample("repositories-2.json"))
        site.upstream.answer { .json($0.body.contains(#""after":"Y3Vyc29yOjI=""#) ? second : first) }
        try await site.run("refresh", environment: token)
        site.upstream.answer { _ in .json(#"{"data": null, "errors": [{"message": "try later"}]}"#) }
        let failed = try await site.run("refresh", status: 1, environment: token)
        #expect((failed.output + failed.errors).contains("try later"))
        #expect(
            try await rows(site, "topic", "name=eq.linux", "select=repositories(name,stars)")
                == "[{repositories:[{name:engine,stars:420},{name:installer,stars:57}]}]")
    }
}
