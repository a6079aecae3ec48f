import SyncdJSONStream
import SyncdQueryServer

extension Command {
    static let log = Command(
        name: "log", summary: "Tell what happened to an entity's rows, oldest first",
        details: "The entity needs keep_history. To follow one row, give one KEY for each column of its key.",
        operands: [Operand("ENTITY", completion: .entity), Operand("KEY", .any)],
        options: [
            Option(name: "since", value: "TIME", help: "Start at TIME, such as 2025-01-08T12:00Z or -1d"),
            Option(name: "json", help: "Print a line of JSON for each change"), .socket,
        ],
        examples: [
            Example("See how one row came to be", "syncd log quake us7000abcd"),
            Example("See the changes of the last day", "syncd log quake --since -1d"),
        ]
    ) { invocation in
        let entity = invocation.operands[0]
        var parameters: [(name: String, value: String?)] = [
            ("entity", entity), ("since", invocation.value(of: "since")),
        ]
        for key in invocation.operands.dropFirst() { parameters.append(("key", key)) }
        let request = Request(route: ["_log"], parameters: parameters)
        let responder = try Reader(Destination(invocation), entity: entity).responder
        if invocation.has("json") {
            var output = RawOutput()
            try responder.send(request) { try output.write($0) }
            return .done
        }
        var splitter = LineSplitter()
        var isEmpty = true
        try responder.send(request) { piece in
            var lines: [String] = []
            try splitter.split(piece) { lines.append(Wording.line(forChange: try JSONLiteral(parsing: $0))) }
            isEmpty = isEmpty && lines.isEmpty
            try Console.print(lines: lines)
        }
        if isEmpty { Console.tell("(no changes)") }
        return .done
    }
}
