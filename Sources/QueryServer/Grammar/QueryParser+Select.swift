import SyncdLocalStore
import SyncdModel

extension QueryParser {
    /// SQLite's own, checked here before a list of stars has been written out.
    private static let columnLimit = 2000
    /// PostgreSQL's names, beside the model's own.
    private static let castNames: [String: AttributeType] = [
        "text": .text, "varchar": .text, "integer": .integer, "int": .integer, "int2": .integer, "int4": .integer,
        "int8": .integer, "smallint": .integer, "bigint": .integer, "real": .real, "float": .real, "float4": .real,
        "float8": .real, "double precision": .real, "numeric": .real, "decimal": .real, "boolean": .boolean,
        "bool": .boolean, "timestamp": .timestamp, "timestamptz": .timestamp, "date": .date, "json": .json,
        "jsonb": .json,
    ]

    func select(_ cursor: inout Cursor, into query: inout Query, depth: Int) throws(RequestError) {
        try cursor.checkNesting(depth)
        repeat {
            guard query.outputs.count <= Self.columnLimit else {
                throw RequestError(.tooComplex, "a row may have \(Self.columnLimit) columns at most")
            }
            if cursor.takeMark("*") {
                query.selectAll(in: schema)
                continue
            }
            let isSpread = cursor.take("...")
            var name = try cursor.name()
            var alias: String?
            if !isSpread, !cursor.isAt("::"), cursor.take(":") { (alias, name) = (name.text, try cursor.name()) }
            let isCount = name.is("count") && cursor.isAt("()") && !isRelationship("count", of: query)
            if isSpread || cursor.isAt("!") || cursor.isAt("(") && !isCount {
                try embed(name.text, as: alias, isSpread: isSpread, &cursor, into: &query, depth: depth)
            } else {
                let (term, ownName) = try value(name, &cursor, in: schema.tables[query.entity])
                query.outputs.append(Output(alias ?? ownName, .value(term)))
            }
        } while cursor.takeMark(",")
    }

    private func isRelationship(_ name: String, of query: Query) -> Bool {
        schema.tables[query.entity].relationshipNames.contains(name)
    }

    private func value(
        _ name: Cursor.Name, _ cursor: inout Cursor, in table: QuerySchema.Table
    ) throws(RequestError) -> (Term, name: String) {
        if name.is("count"), cursor.take("()") || table.column(named: "count") == nil {
            return (try Self.cast(.aggregate(.count, nil), &cursor), "count")
        }
        let field = try FieldSyntax(name, &cursor)
        let term = try Self.cast(field.term(in: table), &cursor)
        guard cursor.take(".") else { return (term, field.outputName) }
        let start = cursor
        guard let function = Aggregate(rawValue: cursor.word()), cursor.take("()") else {
            throw start.unexpected("count(), sum(), avg(), min() or max()")
        }
        let fits =
            switch function {
            case .count: true
            case .sum, .avg: term.type == .integer || term.type == .real || term.isComputed
            case .min, .max: term.type != .json
            }
        guard fits else {
            throw RequestError(
                .wrongType,
                "\(function.rawValue)() does not apply to \(name.text), which here is \(term.type.rawValue)",
                hint: "Cast it first: write ::real before .\(function.rawValue)().")
        }
        return (try Self.cast(.aggregate(function, term), &cursor), function.rawValue)
    }

    private static func cast(_ term: Term, _ cursor: inout Cursor) throws(RequestError) -> Term {
        guard cursor.take("::") else { return term }
        let name = try cursor.name().text
        guard let type = castNames[name.lowercased()] else {
            let known = AttributeType.allCases.filter { $0 != .enumeration }.map(\.rawValue)
            throw RequestError(
                .unsupported, "a cast to \(excerpt(name)) is not supported",
                hint: RequestError.hint(for: name, among: known))
        }
        return type == term.type && !term.isComputed ? term : .cast(term, to: type)
    }

    private func embed(
        _ name: String, as alias: String?, isSpread: Bool, _ cursor: inout Cursor, into query: inout Query, depth: Int
    ) throws(RequestError) {
        var (hint, isInner): (String?, Bool?) = (nil, nil)
        while cursor.isAt("!") {
            let start = cursor
            try cursor.expect("!")
            let word = try cursor.name()
            if word.is("inner") || word.is("left"), isInner == nil {
                isInner = word.is("inner")
            } else if hint == nil {
                hint = word.text
            } else {
                throw start.unexpected("\"(\"")
            }
        }
        guard cursor.takeMark("(") else { throw cursor.unexpected("\"(\"") }
        let index = try relationship(named: name, hint: hint, from: query.entity)
        let relationship = schema.model.entities[query.entity].relationships[index]
        var inner = Query(entity: relationship.target)
        try cursor.checkNesting(depth + 1)
        if !cursor.isAt(")") { try select(&cursor, into: &inner, depth: depth + 1) }
        try cursor.expect(")")

        let number = query.embeds.count
        var spread: [Output] = []
        if isSpread, relationship.isToMany {
            for (column, output) in inner.outputs.enumerated() {
                query.outputs.append(Output(output.name, .embed(number, via: [], isToMany: true), listing: column))
            }
        } else if isSpread {
            swap(&spread, &inner.outputs)
            query.outputs += spread.map { $0.through(number) }
        } else if !inner.outputs.isEmpty {
            query.outputs.append(Output(alias ?? name, .embed(number, via: [], isToMany: relationship.isToMany)))
        }
        if isInner == true { query.conditions.append(.exists(number, isNegated: false)) }
        query.embeds.append(Embed(name: alias ?? name, relationship: index, query: inner))
        query.embeds[number].spread = spread
    }
}
