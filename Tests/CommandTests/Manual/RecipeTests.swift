import Foundation
import SyncdPosix
import SyncdTestSupport
import Testing

/// Follows the recipes of docs/recipes.md that fetch from an API. A loopback server imitates each, with made-up data.
struct RecipeTests {
    private let reader: Reader
    private let page: Page
    private var site: Site { reader.site }

    init() throws { (reader, page) = try (Reader(), Page("docs/recipes.md")) }

    private static func list(_ records: some Sequence<String>) -> String { "[" + records.joined(separator: ",") + "]" }

    @Test func aGitHubOrganisation() async throws {
        typealias Issue = (repo: String, number: Int, title: String, state: String, day: Int)
        let issues = Monitor<[Issue]>([
            ("anvil", 1, "Crash on an empty file", "closed", 1), ("anvil", 2, "Document the flags", "open", 2),
            ("anvil", 3, "A pull request", "open", 3), ("bellows", 1, "Slow start", "open", 4),
        ])
        let nextPage = site.upstream.url + "/organizations/7/repos?per_page=100&page=2"
        site.upstream.answer { request in
            switch request.path {
            case "/orgs/example-org/repos":
                return .json(
                    #"[{"id":1,"name":"anvil","full_name":"example-org/anvil"}]"#,
                    headers: ["Link": #"<\#(nextPage)>; rel="next""#])
            case "/organizations/7/repos":
                return .json(#"[{"id":2,"name":"bellows","full_name":"example-org/bellows"}]"#)
            default:
                let records = issues.withLock { $0 }.enumerated().compactMap { id, issue -> String? in
                    let time = "2025-03-0\(issue.day)T12:00:00Z"
                    guard request.path == "/repos/example-org/\(issue.repo)/issues",
                        time >= request.query["since"] ?? "", request.query["state"] == "all"
                    else { return nil }
                    let pull = issue.title == "A pull request" ? #","pull_request":{"url":"/pulls/3"}"# : ""
                    return #"{"id":\#(id),"number":\#(issue.number),"title":"\#(issue.title)","#
                        + #""state":"\#(issue.state)","updated_at":"\#(time)"\#(pull)}"#
                }
                return .json(Self.list(records))
            }
        }
        reader.variables = ["GITHUB_TOKEN": "t0ken"]
        try await reader.follow(page.section("A GitHub organisation")) { block in
            if block == 1 { issues.withLock { $0[3] = ("bellows", 1, "Slow start", "closed", 5) } }
        }

        let requests = site.upstream.requests
        #expect(requests.allSatisfy { $0.headers["authorization"] == "Bearer t0ken" && $0.query["per_page"] == "100" })
        #expect(
            requests.map { $0.path + " " + ($0.query["since"] ?? "all") }.sorted() == [
                "/organizations/7/repos all", "/orgs/example-org/repos all",
                "/repos/example-org/anvil/issues 2025-03-03T11:59:00Z", "/repos/example-org/anvil/issues all",
                "/repos/example-org/bellows/issues 2025-03-04T11:59:00Z", "/repos/example-org/bellows/issues all",
            ])
        #expect(try await site.select("SELECT repo_id, number, state FROM issue") == "1,1,closed 1,2,open 2,1,closed")
    }

    @Test func aTimeSeries() async throws {
        // The third is at midnight between two months, so both of their answers have it.
        let quakes = [
            ("2025-01-07T01:05:00Z", 6.1), ("2025-01-21T16:17:00Z", 5.2), ("2025-02-01T00:00:00Z", 5.4),
            ("2025-03-28T06:20:00Z", 6.8), ("2025-04-13T04:24:00Z", 5.8),
        ]
        site.upstream.answer { request in
            let range = ["starttime", "endtime"].map { (request.query[$0] ?? "") + "T00:00:00Z" }
            let features = quakes.enumerated().filter { range[0] <= $1.0 && $1.0 <= range[1] }.map { id, quake in
                let time = Int((try? Date(quake.0, strategy: .iso8601))?.timeIntervalSince1970 ?? 0) * 1000
                return #"{"id":"ex\#(id)","properties":{"mag":\#(quake.1),"place":"At sea","time":\#(time)}}"#
            }
            return .json(#"{"type":"FeatureCollection","features":\#(Self.list(features))}"#)
        }
        try await reader.follow(page.section("A time series"))

        #expect(
            site.upstream.requests.map(\.target).sorted()
                == (1...4).map {
                    "/fdsnws/event/1/query?format=geojson&minmagnitude=5"
                        + "&starttime=2025-0\($0)-01&endtime=2025-0\($0 + 1)-01"
                })
        #expect(try await site.select("SELECT quakes FROM monthly") == "2 1 1 1")
    }

    @Test func aListWithDetails() async throws {
        let sizes = ["cheri": 20, "chesto": 80, "pecha": 40, "rawst": 32]
        let names = Monitor(["cheri", "chesto", "pecha"])
        let root = site.upstream.url + "/api/v2/berry/"
        site.upstream.answer { request in
            if let (name, size) = sizes.first(where: { request.path == "/api/v2/berry/\($0.key)/" }) {
                return .json(#"{"name":"\#(name)","size":\#(size),"growth_time":3,"firmness":{"name":"soft"}}"#)
            }
            let (all, offset) = (names.withLock { $0 }, Int(request.query["offset"] ?? "") ?? 0)
            let results = all.dropFirst(offset).prefix(2).map { #"{"name":"\#($0)"}"# }
            let next = offset == 0 ? #""\#(root)?offset=2&limit=2""# : "null"
            return .json(#"{"count":\#(all.count),"next":\#(next),"results":\#(Self.list(results))}"#)
        }
        try await reader.follow(page.section("A list with details")) { block in
            if block == 1 { names.withLock { $0 = ["cheri", "pecha", "rawst"] } }
        }

        #expect(
            site.upstream.requests.map { $0.target.replacing("/api/v2/berry/", with: "") }.sorted() == [
                "", "", "?offset=2&limit=2", "?offset=2&limit=2", "cheri/", "chesto/", "pecha/", "rawst/",
            ])
        #expect(try await site.select("SELECT name, size FROM berry ORDER BY name") == "cheri,20 pecha,40 rawst,32")
    }

    @Test func aSourceBehindOAuth() async throws {
        // Each grant is good once, and its answer has the next.
        let tokens = ["e5b1d0c7", "second", "third"]
        let grants = ["code=c0de"] + tokens.map { "refresh_token=" + $0 }
        let spent = Monitor(0)
        site.upstream.answer { request in
            spent.withLock { count in
                guard request.path != "/oauth/token" else {
                    let fields = Set(request.body.components(separatedBy: "&"))
                    guard count < tokens.count,
                        fields.isSuperset(of: [grants[count], "client_id=12345", "client_secret=s3cret"])
                    else { return .json("{}", status: 400) }
                    count += 1
                    return .json(
                        #"{"token_type":"Bearer","expires_in":21600,"refresh_token":"\#(tokens[count - 1])","#
                            + #""access_token":"a90f33c\#(count + 1)"}"#)
                }
                guard request.headers["authorization"] == "Bearer a90f33c\(count + 1)" else {
                    return .json("{}", status: 401)
                }
                let records = [("Run", 5200.5), ("Ride", 31000), ("Run", 10100)].enumerated().map { id, activity in
                    #"{"id":\#(id),"name":"Morning","sport_type":"\#(activity.0)","distance":\#(activity.1),"#
                        + #""start_date":"2025-03-0\#(id + 1)T07:00:00Z"}"#
                }
                return .json(Self.list(request.query["page"] == "1" ? records : []))
            }
        }
        reader.variables = ["STRAVA_SECRET": "s3cret", "CODE": "c0de"]
        try await reader.follow(page.section("A source behind OAuth"))

        let refresh = ["/oauth/token"] + (1...2).map { "/api/v3/athlete/activities?per_page=200&page=\($0)" }
        #expect(site.upstream.requests.map(\.target) == ["/oauth/token"] + refresh + refresh)
        #expect(try await site.select("SELECT sport FROM activity") == "Run Ride Run")
        #expect(try await site.runShell("cat cache.db.tokens").contains("third"))
    }
}
