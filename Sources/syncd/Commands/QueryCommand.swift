import SyncdJSONStream
import SyncdPosix
import SyncdQueryServer

extension Command {
    static let query = Command(
        name: "query", summary: "Read an entity's rows",
        details: "Each PARAM is one parameter of PostgREST's read grammar, without URL escapes.",
        operands: [Operand("ENTITY", completion: .entity), Operand("PARAM", .any)],
        options: [
            Option(name: "count", help: "Print only how many rows match"),
            Option(
                name: "at", value: "TIME", help: "Read the rows as they were at TIME, such as 2025-01-08T12:00Z or -1d"),
            RowFormat.option, .socket,
        ],
        examples: [
            Example("The five strongest quakes", "syncd query quake order=magnitude.desc.nullslast limit=5"),
            Example("Films with their characters", "syncd query film year=gte.2000 'select=title,characters(name)'"),
        ]
    ) { invocation in
        let rows = try RowAddress(invocation.operands)
        let responder = try Reader(Destination(invocation), entity: rows.entity).responder
        // An offset changes no count, and would be refused past the end.
        var parameters = rows.parameters.filter { $0.name != "offset" || !invocation.has("count") }
        parameters.append((ReadService.timeParameter, invocation.value(of: "at")))
        let request = Request(route: [rows.entity], parameters: parameters)
        if invocation.has("count") {
            try Console.print(lines: [count(request, from: responder)])
        } else {
            try RowFormat(invocation).print(request, from: responder)
        }
        return .done
    }

    static let sql = Command(
        name: "sql", summary: "Run read-only SQL",
        details: "The store has a table for each entity. SELECT is one statement in SQLite's dialect.",
        operands: [Operand("SELECT")], options: [RowFormat.option, .socket],
        examples: [Example("Count by a column", "syncd sql 'select status, count(*) from quake group by 1'")]
    ) { invocation in
        let request = Request(route: ["_sql"], parameters: [("q", invocation.operands[0])])
        try RowFormat(invocation).print(request, from: Reader(Destination(invocation)).responder)
        return .done
    }
}

private func count(_ request: Request, from responder: any Responder) throws -> String {
    var head = request
    head.method = "HEAD"
    head.headers.append(Header("Prefer", "count=exact"))
    do {
        let range = try responder.send(head) { _ in }["Content-Range"]
        guard let total = range?.split(separator: "/").last else { throw CommandError(.failed, "no count came") }
        return String(total)
    } catch let refusal as RequestError {
        // The answer to HEAD has no body to say what is wrong.
        head.method = "GET"
        try responder.send(head) { _ in throw refusal }
        throw refusal
    }
}

/// An entity and parameters of the read grammar, as a command line gives them.
struct RowAddress {
    let entity: String
    let parameters: [(name: String, value: String?)]

    init(_ operands: [String]) throws(CommandError) {
        entity = operands.first ?? ""
        // Anything else would name one of syncd's own routes.
        guard entity.first?.isLetter == true else {
            throw .usage("there is no entity named \"\(entity)\"", hint: "syncd schema lists the entities.")
        }
        parameters = try operands.dropFirst().map { word throws(CommandError) in
            guard let equals = word.utf8.firstIndex(of: UInt8(ascii: "=")) else {
                throw .usage(
                    "\"\(word)\" is not a parameter", hint: "Write NAME=VALUE, as in year=gte.2000 or limit=5.")
            }
            guard !word.hasPrefix("_format=") else { throw .usage("_format is for URLs", hint: "Use --format.") }
            let value = word.utf8[equals...].dropFirst()
            return (String(decoding: word.utf8[..<equals], as: UTF8.self), String(decoding: value, as: UTF8.self))
        }
    }
}
