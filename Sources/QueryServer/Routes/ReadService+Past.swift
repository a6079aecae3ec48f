import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

extension ReadService {
    /// No field's name starts with an underscore.
    package static let timeParameter = "_at"

    /// Takes `_at` out of a query's parameters, and gives the time that it names and the clock that it went by.
    func takeTime(from parameters: inout [Parameter]) throws -> (asked: Int64, now: Int64)? {
        guard let place = parameters.firstIndex(where: { $0.name == Self.timeParameter }) else { return nil }
        let text = parameters.remove(at: place).text
        guard !parameters.contains(where: { $0.name == Self.timeParameter }) else {
            throw RequestError(.syntax, "the parameter \(Self.timeParameter) is given more than once")
        }
        let now = WallClock.now
        return (try Timestamp.asked(text, now: now), now)
    }

    /// `GET /_log`
    func log(_ request: Request) throws -> Response {
        let parameters = try NamedParameters(request, allowing: ["entity", "key", "since"])
        guard let name = try parameters.one("entity") else {
            throw RequestError(.syntax, "there is no entity to tell of", hint: "Write /_log?entity=NAME.")
        }
        let now = WallClock.now
        let since = try parameters.one("since").map { try Timestamp.asked($0, now: now) }
        try freshenIfAsked(by: request) { try pool.read { [try $0.schema.model.entity(requested: name)] } }
        return try pool.read { snapshot in
            let entity = try snapshot.schema.model.entity(requested: name)
            let texts = parameters.all("key")
            let key = texts.isEmpty ? nil : try snapshot.schema.model.key(of: entity, requested: texts)
            let deadline = Deadline(options.queryTime, earnsTime: true, peer: request.peer, shutdown: shutdown)
            snapshot.runner.allowance = deadline
            // What is kept moves with the clock, so the tag is of the answer itself.
            var tag: UInt64? = Freshness.tag(for: request, in: snapshot)
            let body = try answers.body(digest: &tag) { sink in
                try Past(in: snapshot, now: now).log(of: entity, key: key, since: since, runner: snapshot.runner) {
                    sink.bytes.appendJSON($0.json)
                    sink.put("\n")
                    deadline.rows += 1
                    try sink.flushIfFull()
                }
            }
            return try Freshness(of: CollectionOfOne(entity), in: snapshot).response(to: request, tag: tag ?? 0) {
                Response(headers: [Header("Content-Type", "application/x-ndjson")], body: body)
            }
        }
    }
}
