import SyncdLocalStore
import SyncdModel

/// Turns the parameters of PostgREST's read grammar into a `Query`. It ignores none of them.
struct QueryParser {
    private enum Key {
        case filter(FieldSyntax)
        case logic(isAll: Bool, isNegated: Bool)
        case order, limit, offset
    }

    /// The grammar's own parameters. A column with one of these names goes in double quotes.
    static let reservedNames = ["select", "order", "limit", "offset", "and", "or"]

    let schema: QuerySchema

    func entity(named name: String) throws(RequestError) -> Int {
        if let index = schema.tables.firstIndex(where: { $0.name == name }) { return index }
        throw RequestError(
            .unknownEntity, "there is no entity \(excerpt(name))",
            hint: RequestError.hint(for: name, among: schema.tables.map(\.name)))
    }

    func query(of entity: String, _ parameters: [Parameter]) throws(RequestError) -> Query {
        try placedQuery(of: entity, parameters).query
    }

    /// Also gives, by a parameter's index, the index of the condition that it has put on the query's own rows.
    func placedQuery(of entity: String, _ parameters: [Parameter]) throws(RequestError)
        -> (query: Query, conditions: [Int: Int])
    {
        var conditions: [Int: Int] = [:]
        var query = Query(entity: try self.entity(named: entity))
        var hasSelect = false
        // The other parameters refer to the embeds that `select` names.
        for parameter in parameters where parameter.name == "select" && !parameter.value.isEmpty {
            var cursor = Cursor(parameter.value, of: parameter.name)
            try select(&cursor, into: &query, depth: 0)
            try cursor.expectEnd()
            hasSelect = true
        }
        if !hasSelect { query.selectAll(in: schema) }
        for (index, parameter) in parameters.enumerated() where parameter.name != "select" {
            let (path, key) = try Self.key(parameter.name)
            var cursor = Cursor(parameter.value, of: parameter.name)
            let before = query.conditions.count
            try apply(key, &cursor, to: &query, at: path[...])
            try cursor.expectEnd()
            if query.conditions.count > before { conditions[index] = before }
        }
        return (query, conditions)
    }

    private static func key(_ text: String) throws(RequestError) -> (path: [Cursor.Name], key: Key) {
        var cursor = Cursor(Array(text.utf8), of: text)
        var path: [Cursor.Name] = []
        var last = try cursor.name()
        while cursor.take(".") {
            path.append(last)
            last = try cursor.name()
        }
        let field = try FieldSyntax(last, &cursor)
        try cursor.expectEnd()
        guard field.path.isEmpty, !last.isQuoted else { return (path, .filter(field)) }
        switch last.text {
        case "order": return (path, .order)
        case "limit": return (path, .limit)
        case "offset": return (path, .offset)
        case "and", "or":
            let isNegated = path.last?.is("not") == true
            return (path.dropLast(isNegated ? 1 : 0), .logic(isAll: last.text == "and", isNegated: isNegated))
        default: return (path, .filter(field))
        }
    }

    private func apply(
        _ key: Key, _ cursor: inout Cursor, to query: inout Query, at path: ArraySlice<Cursor.Name>
    ) throws(RequestError) {
        if let name = path.first {
            guard let index = embed(named: name.text, in: query) else { throw notEmbedded(name.text, in: query) }
            return try apply(key, &cursor, to: &query.embeds[index].query, at: path.dropFirst())
        }
        switch key {
        case .filter(let field):
            query.conditions.append(try condition(TestSyntax(&cursor, isInTree: false), of: field, in: query))
        case .logic(let isAll, let isNegated):
            query.conditions.append(try tree(&cursor, isAll: isAll, isNegated: isNegated, in: query, depth: 1))
        case .order:
            repeat { try order(&cursor, into: &query) } while cursor.takeMark(",")
        case .limit:
            query.limit = min(query.limit ?? .max, try Self.rowCount(&cursor, "limit"))
        case .offset:
            query.offset = max(query.offset, try Self.rowCount(&cursor, "offset"))
        }
    }

    private func tree(
        _ cursor: inout Cursor, isAll: Bool, isNegated: Bool, in query: Query, depth: Int
    ) throws(RequestError) -> Condition {
        try cursor.checkNesting(depth)
        guard cursor.takeMark("(") else { throw cursor.unexpected("\"(\"", hint: "Write or=(a.eq.1,b.eq.2).") }
        var parts: [Condition] = []
        repeat {
            // A column may be called `not`, `and` or `or`, so only the parenthesis tells.
            var ahead = cursor
            let (isNegated, word) = (ahead.take("not."), ahead.word())
            ahead.skipSpaces()
            if word == "and" || word == "or", ahead.isAt("(") {
                cursor = ahead
                parts.append(try tree(&cursor, isAll: word == "and", isNegated: isNegated, in: query, depth: depth + 1))
            } else {
                let field = try FieldSyntax(&cursor)
                try cursor.expect(".")
                parts.append(try condition(TestSyntax(&cursor, isInTree: true), of: field, in: query))
            }
        } while cursor.takeMark(",")
        try cursor.expect(")")
        let condition: Condition = isAll ? .all(parts) : .any(parts)
        return isNegated ? condition.negated : condition
    }

    private func condition(_ test: TestSyntax, of field: FieldSyntax, in query: Query) throws(RequestError) -> Condition
    {
        let (table, name) = (schema.tables[query.entity], field.name.text)
        if case .truth(let truth) = test.operand, truth == .null || truth == .notNull, field.path.isEmpty {
            let isColumn = table.column(named: name) != nil
            if let index = isColumn
                ? query.embeds.firstIndex(where: { $0.name == name }) : embed(named: name, in: query)
            {
                return .exists(index, isNegated: (truth == .null) != test.isNegated)
            }
            if table.relationshipNames.contains(name) { throw notEmbedded(name, in: query) }
        }
        return try Filter.condition(test, of: field, in: table)
    }

    private static func rowCount(_ cursor: inout Cursor, _ name: String) throws(RequestError) -> Int {
        let isNegative = cursor.take("-")
        guard let count = cursor.number() else { throw cursor.unexpected("a whole number") }
        guard !isNegative || count == 0 else { throw RequestError(.range, "the \(name) cannot be negative") }
        return count
    }
}
