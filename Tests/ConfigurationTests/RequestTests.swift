import Testing

@testable import SyncdConfiguration

struct RequestTests {
    private static func child(_ options: String) -> String {
        shop(feeds: "b: {for_each: item, url: 'http://a/{id}', entity: tag, \(options)}")
    }

    static let placeholders: [Mistake] = [
        Mistake(shop("query: {a: ‸'{$cursor}'}"), "needs `incremental`"),
        Mistake(shop("query: {a: ‸'{$page}'}"), "needs `paginate`"),
        Mistake(shop("headers: {A: ‸'{$parent.id}'}"), "needs `for_each`"),
        Mistake(shop("secrets: {key: {env: K}}, method: POST, body: [‸'{$secret.kye}']"), "Did you mean `key`?"),
        Mistake(shop("incremental: {cursor: a}", url: "‸'http://a/{$cursor}'"), "`incremental.initial`"),
        Mistake(shop("paginate: {style: cursor, path: a}", url: "‸'http://a/{$page}'"), "`paginate.start`"),
        Mistake(shop("secrets: {k: {env: K}}", url: "‸'http://{$secret.k}.a/'"), "choose the server"),
        Mistake(shop("query: {a: ‸'{$now:%Q}'}"), "unknown directive %Q"),
        Mistake(shop("query: {a: ‸'{$now:yyyy}'}"), "no time format"),
        Mistake(shop("query: {a: ‸'{$now-3w}'}"), "a duration"),
        Mistake(shop("query: {a: ‸{$now}}"), "Put quotes"),
        Mistake(shop("incremental: {cursor: a, param: b, format: epoch_s, initial: ‸soon}"), "must be a time"),
        Mistake(shop("incremental: {cursor: a, newest_first: true, ‸initial: 1}"), "needs a `param`"),
        Mistake(child("query: {a: ‸'{$parent.name:%Y}'}"), "not a time"),
        Mistake(child("query: {a: ‸'{$parent.makr.name}'}"), "Did you mean `maker`?"),
        Mistake(child("query: {a: ‸'{$parent.maker.nme}'}"), "Did you mean `name`?"),
    ]

    static let others: [Mistake] = [
        Mistake(shop("‸form: {a: b}"), "`method: POST`"),
        Mistake(shop("method: POST, body: 1, ‸form: {a: b}"), "one or the other"),
        Mistake(shop("error: ‸{}"), "needs a condition"),
        Mistake(shop("deleted: {a: {not: ‸{not: 1}}}"), "`{contains: …}`"),
        Mistake(shop("where: {a: {contains: ‸[b]}}"), "not a list"),
        Mistake(shop("responses: [‸{then: retry}]"), "needs a `status`"),
        Mistake(shop("responses: [{status: 400, then: ‸skip}]"), "`retry`, `empty` or `fail`"),
        Mistake(shop("paginate: {has_more: a, ‸is_last: b}"), "opposite"),
        Mistake(shop("auth: {bearer: {command: ‸pass hunter2}}"), "as a list"),
        Mistake(shop("auth: {‸digest: {user: a}}"), "needs `password`"),
        Mistake(shop("auth: {basic: {user: a, password: ‸hunter2}}"), "{env: NAME}"),
        Mistake(shop("auth: {login: {url: 'http://a', ‸header: A}}"), "`token`"),
        Mistake(shop("auth: {login: {url: 'http://a', query: {a: ‸'{$page}'}}}"), "only `{$now}`"),
        Mistake(shop("auth: {oauth2: {token_url: 'http://a', client_id: a, client_auth: ‸basic}}"), "`client_secret`"),
    ]

    @Test(arguments: placeholders + others) func aMistakeIsReportedOnceAtItsPlace(_ mistake: Mistake) {
        mistake.check()
    }

    @Test func aLikelySlipIsAWarning() throws {
        let slips = ["query: {a: '{$curser}'}", "headers: {A: 'of {name}'}", "method: POST, body: {a: {env: B}}"]
        #expect(try slips.map { try load(Self.child($0)).warnings.count } == [1, 1, 1])
        let sound = "method: POST, body: ['{a {name}}', '{$or: []}', '{$not:1}'], query: {a: 'b{title}', c: '{$ref}'}"
        #expect(try load(Self.child(sound)).warnings == [])
    }

    @Test func aSettingWithNoEffectIsAWarning() throws {
        let idle = [shop("zone: UTC"), shop("on_error: keep"), shop("auth: {bearer: {env: A}}", url: "items.json")]
        #expect(try idle.map { try load($0).warnings.count { $0.contains("has no effect") } } == [1, 1, 1])
        #expect(try load(Self.child("zone: UTC, on_error: keep, query: {a: '{$now:%F}'}")).warnings == [])
    }
}
