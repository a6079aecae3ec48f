import SyncdHashing
import SyncdLocalStore

extension ReadService {
    /// `GET|HEAD /ENTITY`
    func rows(of entity: String, _ request: Request) throws -> Response {
        var parameters = try request.parameters()
        let time = try takeTime(from: &parameters)
        try freshenIfAsked(by: request) {
            try pool.read { try QueryParser(schema: $0.schema).query(of: entity, parameters).entities(in: $0.schema) }
        }
        return try pool.read { snapshot in
            var prepared = try snapshot.query(of: entity, parameters)
            let wishes = try Wishes(request.headers)
            if let page = wishes.narrowed(prepared.query) { prepared = PreparedQuery(page, in: snapshot.schema) }
            if let time {
                let past = try Past(in: snapshot, now: time.now).schema(for: prepared.query, at: time.asked)
                prepared = PreparedQuery(prepared.query, in: past)
            }
            let (offset, limit) = (prepared.query.offset, prepared.query.limit)
            var variant = [wishes.format.number, wishes.count == nil ? 0 : 1, offset, limit ?? -1]
            if let time { variant.append(Int(time.asked)) }
            let tag = Freshness.tag(for: request, in: snapshot, variant: variant)
            let freshness = try Freshness(of: prepared.entities, in: snapshot)
            // As any SQL, a view can read the clock, so its tag is of the answer itself.
            var digest: UInt64? = prepared.schema.tables[prepared.query.entity].isView ? tag : nil
            func make() throws -> Response {
                try answer(prepared, wishes, request, by: snapshot.runner, digest: &digest)
            }
            guard digest != nil else { return try freshness.response(to: request, tag: tag, make) }
            let response = try make()
            let whole = Digest.of(response.headers["Content-Range"] ?? "", seed: digest ?? tag)
            return freshness.response(to: request, tag: whole) { response }
        }
    }

    private func answer(
        _ prepared: PreparedQuery, _ wishes: Wishes, _ request: Request, by runner: QueryRunner, digest: inout UInt64?
    ) throws -> Response {
        let (query, schema) = (prepared.query, prepared.schema)
        let deadline = Deadline(options.queryTime, earnsTime: true, peer: request.peer, shutdown: shutdown)
        runner.allowance = deadline
        var body = Response.Body.whole([])
        var total: Int?
        let shown: Int
        if request.method == "HEAD", wishes.count != nil, wishes.format.kind != .object {
            let all = try runner.count(query, in: schema, isPaged: false)
            (total, shown) = (all, min(max(0, all - query.offset), query.limit ?? .max))
        } else {
            try prepared.withRows(from: runner) { rows in
                deadline.rows = 0
                body = try answers.body(digest: &digest) { try $0.putAll(rows, as: wishes.format, deadline: deadline) }
            }
            shown = deadline.rows
            let sawTheEnd = shown < query.limit ?? .max && (shown > 0 || query.offset == 0)
            if wishes.count != nil {
                total = sawTheEnd ? query.offset + shown : try runner.count(query, in: schema, isPaged: false)
            }
        }

        let range = shown == 0 ? "*" : String(query.offset) + "-" + String(query.offset + shown - 1)
        var response = Response(headers: [], body: body)
        response.headers.reserveCapacity(8)
        response.headers.append(Header("Content-Type", wishes.format.contentType))
        if let total, query.offset > total {
            response =
                RequestError(.range, "the offset \(query.offset) is past the \(total) rows that there are").response
        } else if let total, shown < total {
            response.status = 206
        }
        response.headers.append(Header("Content-Range", range + "/" + (total.map(String.init) ?? "*")))
        if let count = wishes.count { response.headers.append(Header("Preference-Applied", count)) }
        return response
    }

    /// `GET /_sql?q=`
    func sql(_ request: Request) throws -> Response {
        guard let text = try NamedParameters(request, allowing: ["q"]).one("q") else {
            throw RequestError(.syntax, "there is no statement to run", hint: "Write /_sql?q=select+1.")
        }
        let format = try Format(accepting: request.headers["Accept"])
        let isLimited = options.sqlTime != nil
        try freshenIfAsked(by: request) {
            try pool.read(sql: text, isLimited: isLimited) { _, _, entities in entities }
        }
        return try pool.read(sql: text, isLimited: isLimited) { snapshot, rows, entities in
            let deadline = Deadline(options.sqlTime, peer: request.peer, shutdown: shutdown)
            snapshot.runner.allowance = deadline
            // SQL can read the clock or roll dice, so its tag is of the answer itself.
            var tag: UInt64? = Freshness.tag(for: request, in: snapshot, variant: [format.number])
            let body = try answers.body(digest: &tag) { try $0.putAll(rows, as: format, deadline: deadline) }
            return try Freshness(of: entities, in: snapshot).response(to: request, tag: tag ?? 0) {
                Response(headers: [Header("Content-Type", format.contentType)], body: body)
            }
        }
    }
}
