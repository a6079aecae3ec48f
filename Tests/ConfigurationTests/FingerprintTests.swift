import Testing

@testable import SyncdConfiguration

/// A key that changes what a feed requests or stores must change its fingerprint, or stale checkpoints would hide that.
/// So each key of a feed is either shown to do so here, or named as one that does not.
struct FingerprintTests {
    private static let post = "method: POST, "
    private static let oauth = "auth: {oauth2: {token_url: 'http://a', client_id: a, "
    private static let login = "auth: {login: {url: 'http://a', "
    private static let since = "incremental: {cursor: a, param: b, "

    /// By the definition in the schema. In each, the key before `‹` is given the one value and then the other.
    static let samples: [String: [String]] = [
        "feed": [
            "url: ‹a|b›", "entity: ‹tag|maker›", "records: ‹a|b›", "map: ‹{}|{name: a}›", "where: ‹{a: 1}|{a: 2}›",
            "columns: ‹true|false›", "entity: ~, load: ‹[{entity: tag}]|[{entity: maker}]›", "paginate: ‹none|link›",
            "headers: ‹{a: b}|{a: '{$now}'}›", "query: ‹{a: b}|{a: c}›", "auth: ‹~|{bearer: {env: A}}›",
            "method: ‹GET|POST›", post + "body: ‹1|'1'›", post + "form: ‹{a: b}|{a: c}›", "tls: ‹~|{cert: a}›",
            "query: {a: '{$secret.k}'}, secrets: ‹{k: {env: A}}|{k: {env: B}}›", "zone: ‹UTC|Asia/Tokyo›",
            post + "body: '{$secret.k}', secrets: ‹{k: {env: A}}|{k: {env: B}}›",
            "url: 'http://a/{$secret.k}', secrets: ‹{k: {env: A}}|{k: {env: B}}›", "format: ‹json|ndjson›",
            "encoding: ‹utf-8|latin1›", "prune: ‹true|false›", "missing: ‹keep|clear›", "error: ‹a|{a: 1}›",
            "deleted: ‹a|{a: 1}›", "incremental: ‹~|{cursor: a, param: b}›", "on_reject: ‹skip|fail›",
            "empty_on: ‹404|410›", "null_is_empty: ‹true|false›", "absent_is_empty: ‹true|false›",
            "responses: ‹~|[{status: 400, then: empty}]›", "url: 'http://a/{name}', for_each: ‹item|maker›",
            "delimiter: ‹';'|','›", "header_row: ‹1|2›", "nan_is_null: ‹true|false›",
            "url: 'http://a/{$from}', windows: ‹{from: -9d, step: 1d}|{from: -9d, step: 2d}›",
        ],
        "load": [
            "entity: ‹tag|maker›", "entity: tag, records: ‹a|b›", "entity: tag, where: ‹{a: 1}|{b: 1}›",
            "entity: tag, map: ‹{}|{name: a}›", "entity: tag, columns: ‹true|false›",
        ].map { "entity: ~, load: [{\($0)}]" },
        "condition": ["where: {a: {not: ‹1|2›}}", "where: {a: {contains: ‹a|b›}}"],
        "fieldMap": [
            "name: {path: ‹a|b›}", "name: {value: ‹a|b›}", "added: {format: ‹epoch_s|epoch_ms›}",
            "added: {zone: ‹UTC|Asia/Tokyo›}", "name: {nulls: ‹a|b›}", "name: {trim: ‹true|false›}",
            "price: {thousands: ‹','|' '›}", "price: {decimal: ‹','|'.'›}", "tags: {split: ‹a|b›}",
            "maker: {map: ‹{}|{name: a}›}", "maker: {by: ‹id|code›}", "maker: {create: ‹true|false›}",
        ].map { "entity: item, map: {\($0)}" },
        "paginate": [
            "style: ‹page|offset›, param: a", "style: next_url, path: ‹a|b›", "style: cursor, param: a, header: ‹a|b›",
            "style: page, param: ‹a|b›", "style: page, body_param: ‹a|b›", "style: page, param: a, start: ‹0|1›",
            "style: cursor, path: a, param: a, start: ‹a|b›", "total: ‹a|b›", "repeat: ‹fail|end›",
            "rebase: ‹true|false›", "style: page, param: a, total_pages: ‹a|b›", "has_more: ‹{a: 1}|{a: 2}›",
            "is_last: ‹a|b›", "empty: ‹continue|end›",
        ].map { post + "paginate: {\($0)}" },
        "incremental": [
            "incremental: {param: a, cursor: ‹a|b›}", "incremental: {cursor: a, param: ‹a|b›}",
            post + "incremental: {cursor: a, body_param: ‹a|b›}", since + "format: ‹epoch_s|epoch_ms›}",
            since + "initial: ‹1|2›}", since + "newest_first: ‹true|false›}",
        ],
        "forEach": [
            "entity: ‹item|maker›", "entity: tag, recurse: ‹true|false›",
            "entity: item, where: ‹{name: {contains: a}}|{name: {contains: b}}›",
        ]
        .map { "url: 'http://a/{name}', for_each: {\($0)}" },
        "windows": ["url: 'http://a/{$from}', windows: {from: -9d, step: ‹1d|month›}"],
        "response": [
            "status: ‹400|401›, then: fail", "when: ‹{a: 1}|{a: 2}›, then: fail", "status: 400, then: ‹fail|empty›",
        ]
        .map { "responses: [{\($0)}]" },
        "secret": ["env: ‹a|b›", "file: ‹a|b›", "credential: ‹a|b›", "command: ‹[a]|[b]›"].map {
            "auth: {bearer: {\($0)}}"
        },
        "auth": [
            "bearer: ‹{env: A}|{env: B}›", "basic: ‹{user: a}|{user: b}›",
            "login: ‹{url: 'http://a'}|{url: 'http://b'}›",
            "digest: ‹{user: a, password: {env: A}}|{user: b, password: {env: A}}›",
            "oauth2: ‹{token_url: 'http://a', client_id: a}|{token_url: 'http://a', client_id: b}›",
            "aws: ‹{<<: *aws}|{<<: *aws, region: b}›",
        ].map { "auth: {\($0)}" },
        "basic": ["auth: {basic: {user: ‹a|b›}}", "auth: {basic: {user: a, password: ‹''|{env: A}›}}"],
        "aws": [
            "region: ‹a|b›", "service: ‹a|b›", "key_id: ‹a|b›", "secret: ‹{env: A}|{env: B}›",
            "session_token: ‹~|{env: A}›",
        ].map { "auth: {aws: {<<: *aws, \($0)}}" },
        "oauth2": [
            "auth: {oauth2: {client_id: a, token_url: ‹'http://a'|'http://b'›}}",
            "auth: {oauth2: {token_url: 'http://a', client_id: ‹a|b›}}", oauth + "client_secret: ‹~|{env: A}›}}",
            oauth + "refresh_token: ‹~|{env: A}›}}", oauth + "scope: ‹a|b›}}", oauth + "params: ‹{a: b}|{a: c}›}}",
            oauth + "client_auth: ‹~|body›}}",
        ],
        "login": [
            "auth: {login: {url: ‹'http://a'|'http://b'›}}", login + "method: ‹GET|POST›}}",
            login + "query: ‹~|{a: b}›}}",
            login + "headers: ‹~|{a: b}›}}", login + "body: ‹1|2›}}", login + "form: ‹~|{a: b}›}}",
            login + "auth: ‹~|{basic: {user: a}}›}}", login + "token: ‹a|b›}}", login + "token: a, header: ‹a|b›}}",
            login + "body: '{$secret.k}', secrets: ‹{k: {env: A}}|{k: {env: B}}›}}",
        ],
        "tls": ["tls: {cert: ‹a|b›}"],
    ]

    /// They say when, how patiently and for which parts to ask, or what to trust, and leave the answer's meaning alone.
    static let neutral: [String: Set<String>] = [
        "feed": [
            "every", "timeout", "retries", "rate", "max_bytes", "max_pages", "max_time", "max_shrink", "shrink_wait",
            "on_error", "resume", "concurrency",
        ],
        "incremental": ["lookback", "full_every"], "tls": ["ca", "key"],
        "forEach": ["values", "refetch", "full_every"], "windows": ["from", "to", "lookback", "full_every"],
    ]

    /// The definitions that are no part of a feed.
    static let elsewhere: Set = ["", "entity", "expire", "attribute", "relationship", "keepHistory", "listen"]

    private func fingerprint(_ options: String) throws -> UInt64? {
        let shared = "x-aws: &aws {region: a, service: a, key_id: a, secret: {env: A}}\n"
        let feed = "b: {<<: {url: 'http://a', entity: tag}, \(options)}"
        return try load(shared + shop(feeds: feed)).feeds.last?.policy.fingerprint
    }

    @Test func eachKeyCountsOrIsKnownNotTo() throws {
        for (definition, keys) in ManualTests.keys where !Self.elsewhere.contains(definition) {
            var open = Set(keys).subtracting(Self.neutral[definition] ?? [])
            for sample in Self.samples[definition] ?? [] {
                let parts = sample.split(omittingEmptySubsequences: false) { "‹|›".contains($0) }.map(String.init)
                let both = try [parts[1], parts[2]].map { try fingerprint(parts[0] + $0 + parts[3]) }
                #expect(both[0] != both[1], "\(sample)")
                open.remove(String(parts[0].dropLast(2).split { " {".contains($0) }.last ?? ""))
            }
            #expect(open.isEmpty, "add these keys of \(definition) to Fingerprints and here: \(open)")
        }
    }

    /// Stores of the first release hold this number, and would fetch such a feed anew if it changed.
    @Test func aReleasedFeedKeepsItsFingerprint() throws {
        let options = """
            for_each: {entity: item, where: {sold: true}}, url: 'http://a/{name}?f={"a":1}', method: POST,
                body: {q: '{a {id}}'}, query: {k: {env: K}}, where: {a: {not: [1, b]}}, error: e, deleted: d,
                auth: {oauth2: {token_url: 'http://a', client_id: a, client_secret: {env: S}, scope: s}},
                paginate: {style: cursor, path: n, body_param: c, has_more: m}, incremental: {cursor: c, param: p}
            """
        #expect(try fingerprint(options) == 9_250_484_398_759_746_035)
    }
}
