import SyncdJSONStream
import SyncdPosix
import SyncdQueryServer

/// How a command prints rows.
enum RowFormat: String, CaseIterable {
    case table, json, ndjson, csv

    static let option = Option.format(allCases.map(\.rawValue), help: "By default a table on a terminal, else JSON")

    init(_ invocation: Invocation) {
        let chosen = invocation.value(of: "format").flatMap(Self.init(rawValue:))
        self = chosen ?? (StandardStream.output.isTerminal ? .table : .json)
    }

    private var mediaType: String {
        switch self {
        case .json: "application/json"
        case .table, .ndjson: "application/x-ndjson"
        case .csv: "text/csv"
        }
    }

    func print(_ request: Request, from responder: any Responder) throws {
        var request = request
        request.headers.append(Header("Accept", mediaType))
        guard self != .table else { return try Self.printTable(request, from: responder) }
        var output = RawOutput()
        try responder.send(request) { try output.write($0) }
        try output.finish()
    }

    /// For rows that are in no store. Each is an object with these columns.
    func print(_ rows: [JSONLiteral], columns: [String]) throws {
        var output = RawOutput()
        let cells = rows.lazy.map { row in columns.map { row[$0] ?? .null } }
        switch self {
        case .json: try JSONLiteral.array(rows).bytes.withSlice { try output.write($0) }
        case .ndjson: for row in rows { try (row.bytes + [0x0a]).withSlice { try output.write($0) } }
        case .csv:
            try writeCSV(line: columns.map(JSONLiteral.string)) { try output.write($0) }
            for line in cells { try writeCSV(line: line) { try output.write($0) } }
        case .table:
            var table = Table(headings: columns)
            for line in cells { try table.add(line.map { Table.Cell($0) }) }
            try table.finish()
        }
        try output.finish()
    }

    private static func printTable(_ request: Request, from responder: any Responder) throws {
        var lines = LineSplitter()
        var table: Table?
        try responder.send(request) { piece in
            try lines.split(piece) { line in
                guard case .object(let members)? = try? JSONLiteral(parsing: line) else {
                    throw CommandError(.failed, "a row cannot be shown in a table", hint: "Use --format json.")
                }
                if table == nil { table = Table(headings: members.map(\.name)) }
                try table?.add(members.map { Table.Cell($0.value) })
            }
        }
        if table == nil { Console.tell("(no rows)") }
        try table?.finish()
    }
}

extension Table.Cell {
    fileprivate init(_ value: JSONLiteral) {
        switch value {
        case .null: self.init("")
        case .number(let text): self.init(text, isNumber: true)
        default: self.init(value.scalarText ?? value.description)
        }
    }
}
