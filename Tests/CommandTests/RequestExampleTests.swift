import Foundation
import SyncdJSONStream
import SyncdPosix
import SyncdTestSupport
import Testing

/// Runs the examples of credentials and placeholders in config/, with only the server's address changed.
struct RequestExampleTests {
    private func example(_ name: String) throws -> Site {
        try Site(projectText("config/" + name).replacing(/https:\/\/[a-z.]+\//, with: "UP/"))
    }

    @Test func aRefreshTokenIsReplacedByEachProcess() async throws {
        let site = try example("refresh-token.yaml")
        let grants = Monitor(0)
        site.upstream.answer { request in
            grants.withLock { count in
                guard request.path != "/oauth/token" else {
                    guard request.body.contains("&refresh_token=rotating-\(count)&client_id=") else {
                        return .json(#"{"error":"invalid_grant"}"#, status: 400)
                    }
                    count += 1
                    return .json(#"{"access_token":"access-\#(count)","refresh_token":"rotating-\#(count)"}"#)
                }
                guard request.headers["authorization"] == "Bearer access-\(count)" else {
                    return .json("{}", status: 401)
                }
                let record = #"{"id":\#(count),"sport_type":"Run","start_date":"2025-03-08T12:00:00Z"}"#
                return .json(request.query["page"] == "1" ? "[\(record)]" : "[]")
            }
        }
        let secrets = ["STRAVA_CLIENT_SECRET": "client-secret", "STRAVA_REFRESH_TOKEN": "rotating-0"]
        try await site.run("refresh", environment: secrets)
        try await site.run("refresh", "--dry-run", environment: secrets)
        try await site.run("refresh", environment: secrets)
        #expect(try await site.select("SELECT id, sport FROM activity") == "1,Run 3,Run")
        #expect(site.upstream.requests.last?.query["after"] == "1740830400")
        #expect(
            try String(contentsOfFile: site.directory.path + "/activities.db.tokens", encoding: .utf8).contains(
                "rotating-3"))
    }

    @Test func eachParentHasItsOwnGraphQLQuery() async throws {
        let site = try example("graphql-per-parent.yaml")
        site.upstream.answer { request in
            guard let variables = (try? JSONLiteral(parsing: request.body))?["variables"] else {
                let owner = #""owner":{"id":9,"login":"tools"}"#
                return .json(#"[{"id":1,"name":"saw",\#(owner)},{"id":2,"name":"gone",\#(owner)}]"#)
            }
            guard variables["owner"] == .string("tools"), variables["name"] == .string("saw") else {
                return .json(#"{"data":{"repository":null},"errors":[{"type":"NOT_FOUND"}]}"#)
            }
            let (isFirst, tag) = (variables["after"] == nil, variables["after"]?.scalarText ?? "v1")
            let page = #"{"pageInfo":{"hasNextPage":\#(isFirst),"endCursor":"v2"},"nodes":[{"tagName":"\#(tag)"}]}"#
            return .json(#"{"data":{"repository":{"releases":\#(page)}}}"#)
        }
        try await site.run("refresh", environment: ["GITHUB_TOKEN": "t0ken"])
        #expect(try await site.select("SELECT repository_id, tag FROM release ORDER BY tag") == "1,v1 1,v2")
    }

    @Test func aRecordThatStopsMatchingWhereLeavesAtOnce() async throws {
        let site = try Site(Site.items(options: "where: {state: open}, incremental: {cursor: value, param: since}"))
        site.serve(#"[{"id":1,"state":"open","value":1},{"id":2,"state":"open","value":1}]"#)
        try await site.run("refresh")
        // As in a full pass, a key stays if any of its records is kept.
        site.serve(#"[{"id":1,"state":"shut","value":2},{"id":2,"state":"open","value":2},{"id":2,"state":"shut"}]"#)
        try await site.run("refresh")
        #expect(
            try await site.select("SELECT id FROM item") == "2" && site.upstream.requests.last?.query["since"] == "1")
    }
}
