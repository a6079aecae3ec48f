import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// OpenAPI 3.1 for the routes that read a model.
func openAPI(for model: Model) -> [UInt8] {
    let names = model.entities.map(\.name)
    let tables = QuerySchema(model).tables
    let kept = model.entities.filter { $0.history != nil }.map(\.name)
    var paths = tables.map { ("/" + $0.name, OpenAPI.rowsPath(of: $0, hasPast: kept.contains($0.name))) }
    if !kept.isEmpty { paths.append(("/_log", OpenAPI.logPath(entities: kept))) }
    var rowSchemas = names.indices.map { (names[$0], OpenAPI.row(of: $0, in: model)) }
    for table in tables.dropFirst(names.count) { rowSchemas.append((table.name, OpenAPI.row(of: table))) }
    return JSONLiteral.members([
        "openapi": .string("3.1.0"),
        "info": .members([
            "title": .string("syncd"), "version": .string(String(StoreView.fingerprint(of: model), radix: 16)),
            "description": .string("A read-only mirror of JSON feeds, queried with PostgREST's grammar."),
        ]),
        "paths": OpenAPI.object(paths + OpenAPI.ownPaths(entities: names)),
        "components": .members(["schemas": OpenAPI.object(rowSchemas + [("_error", OpenAPI.error)])]),
    ]).bytes
}

private enum OpenAPI {
    static let text = JSONLiteral.members(["type": .string("string")])
    static let count = JSONLiteral.members(["type": .string("integer"), "minimum": .number("0")])
    static let anyObject = JSONLiteral.members(["type": .string("object")])

    static var error: JSONLiteral {
        let optional = JSONLiteral.members(["type": .names(["string", "null"])])
        return .members([
            "type": .string("object"),
            "properties": .members(["code": text, "message": text, "details": optional, "hint": optional]),
        ])
    }

    static func object(_ members: [(String, JSONLiteral)]) -> JSONLiteral {
        .object(members.map { JSONLiteral.Member(name: $0, value: $1) })
    }

    static func row(of index: Int, in model: Model) -> JSONLiteral {
        let entity = model.entities[index]
        let properties = model.columns(of: index).map { column in
            let isRequired =
                switch column.field {
                case .attribute(let index): entity.attributes[index].isRequired
                case .relationship(let index): entity.relationships[index].isRequired
                }
            return (
                column.name, schema(of: column.attribute, isNullable: !isRequired && !entity.key.contains(column.field))
            )
        }
        return .members(["type": .string("object"), "properties": object(properties)])
    }

    /// Of a view or a history.
    static func row(of table: QuerySchema.Table) -> JSONLiteral {
        let properties = table.columns.map { column -> (String, JSONLiteral) in
            let isComputed = Term.column(column, via: []).isComputed
            return (column.name, isComputed ? .object([]) : schema(of: column.attribute, isNullable: true))
        }
        return .members(["type": .string("object"), "properties": object(properties)])
    }

    static func rowsPath(of table: QuerySchema.Table, hasPast: Bool) -> JSONLiteral {
        let embeds = table.relationshipNames.map { "\($0)(*)" }.joined(separator: ", ")
        var shaping = [
            parameter("select", text, "The columns to give" + (embeds.isEmpty ? "." : ", and embeds: \(embeds).")),
            parameter("order", text, "Columns, each with .asc or .desc. Ties go by key."),
            parameter("limit", count, "The most rows to give."),
            parameter("offset", count, "How many rows to skip."),
            parameter("or", text, "Tests of which one must hold: (a.eq.1,b.gt.2)."),
            parameter("and", text, "Tests that must all hold."),
            parameter("Prefer", text, "count=exact puts the total in Content-Range.", in: "header"),
            parameter("Range", text, "The first and the last row to give: 0-24.", in: "header"),
        ]
        if hasPast {
            shaping.append(parameter(ReadService.timeParameter, text, "Gives the rows as they were at this time."))
        }
        let filters = table.columns.map { column in
            let isReserved = QueryParser.reservedNames.contains(column.name)
            let type = column.attribute.type.rawValue
            // The operator makes every filter a string, so the value's own type goes beside it.
            let filter = JSONLiteral.members([
                "type": .string("string"), "format": .string(type),
                "x-value": schema(of: column.attribute, isNullable: false),
            ])
            return parameter(
                isReserved ? "\"\(column.name)\"" : column.name, filter, "OPERATOR.VALUE, with a value of type \(type)."
            )
        }
        let content: [(String, JSONLiteral)] = [
            ("application/json", list(of: reference(table.name))),
            ("application/vnd.pgrst.object+json", reference(table.name)), ("application/x-ndjson", text),
            ("text/csv", text),
        ]
        return path("Rows of \(table.name)", filters + shaping, content, isPaged: true)
    }

    static func logPath(entities: [String]) -> JSONLiteral {
        let parameters = [
            parameter("entity", .members(["enum": .names(entities)]), "An entity that keeps history."),
            parameter("key", list(of: text), "Only this row: a value for each column of its key."),
            parameter("since", text, "Only changes from this time on."),
        ]
        return path("What happened to rows, oldest first", parameters, [("application/x-ndjson", text)])
    }

    static func ownPaths(entities: [String]) -> [(String, JSONLiteral)] {
        let changes = [
            parameter("since", text, "A Syncd-Version, or 0 for the whole cache. Left out, it is now."),
            parameter("entity", list(of: .members(["enum": .names(entities)])), "Only changes of these entities."),
            parameter("limit", count, "The most changes to give."),
            parameter("wait", .members(["type": .string("number")]), "Seconds to wait for a change."),
        ]
        let json = "application/json"
        return [
            ("/_changes", path("Changes after a version", changes, [(json, anyObject), ("text/event-stream", text)])),
            ("/_sql", path("Read-only SQL", [parameter("q", text, "One SELECT.")], [(json, list(of: anyObject))])),
            ("/_schema", path("The model", [], [(json, anyObject)])),
            ("/_status", path("The state of each feed", [], [(json, anyObject)])),
        ]
    }

    private static func path(
        _ summary: String, _ parameters: [JSONLiteral], _ content: [(String, JSONLiteral)], isPaged: Bool = false
    ) -> JSONLiteral {
        func response(_ description: String, _ content: [(String, JSONLiteral)]) -> JSONLiteral {
            .members([
                "description": .string(description), "content": object(content.map { ($0, .members(["schema": $1])) }),
            ])
        }
        let responses = JSONLiteral.members([
            "200": response(summary, content),
            "206": isPaged ? response("A page that is short of the total which Prefer asked for", content) : nil,
            "304": .members(["description": .string("The answer still has the ETag in If-None-Match")]),
            "default": response("A refusal", [("application/json", reference("_error"))]),
        ])
        return .members([
            "get": .members(["summary": .string(summary), "parameters": .array(parameters), "responses": responses])
        ])
    }

    private static func parameter(
        _ name: String, _ schema: JSONLiteral, _ description: String, in place: String = "query"
    ) -> JSONLiteral {
        .members(["name": .string(name), "in": .string(place), "description": .string(description), "schema": schema])
    }

    private static func schema(of attribute: Attribute, isNullable: Bool) -> JSONLiteral {
        let (type, format): (String?, String?) =
            switch attribute.type {
            case .text, .enumeration: ("string", nil)
            case .integer: ("integer", "int64")
            case .real: ("number", "double")
            case .boolean: ("boolean", nil)
            case .timestamp: ("string", "date-time")
            case .date: ("string", "date")
            case .json: (nil, nil)
            }
        let values = attribute.values.map(JSONLiteral.string) + (isNullable ? [.null] : [])
        return .members([
            "type": type.map { isNullable ? .names([$0, "null"]) : .string($0) }, "format": format.map { .string($0) },
            "enum": attribute.type == .enumeration ? .array(values) : nil,
        ])
    }

    private static func list(of items: JSONLiteral) -> JSONLiteral {
        .members(["type": .string("array"), "items": items])
    }

    private static func reference(_ name: String) -> JSONLiteral {
        .members(["$ref": .string("#/components/schemas/" + name)])
    }
}
