import SyncdLocalStore
import SyncdModel

extension QueryParser {
    /// One item of `order`.
    func order(_ cursor: inout Cursor, into query: inout Query) throws(RequestError) {
        let name = try cursor.name()
        let term: Term
        if cursor.take("(") {
            let index = try toOne(named: name.text, in: &query)
            term = try value(FieldSyntax(&cursor), of: query.embeds[index]).through([index])
            try cursor.expect(")")
        } else {
            let field = try FieldSyntax(name, &cursor)
            term =
                if let aggregate = aggregate(named: field, in: query) { aggregate } else {
                    try field.term(in: schema.tables[query.entity])
                }
        }
        let isDescending = !cursor.take(".asc") && cursor.take(".desc")
        let nullsFirst = cursor.take(".nullsfirst") || !cursor.take(".nullslast") && isDescending
        guard !cursor.isAt(".") else { throw cursor.unexpected(".asc or .desc, then .nullsfirst or .nullslast") }
        guard !query.isGrouped || isFixedInGroup(term, of: query) else {
            throw RequestError(
                .notGrouped, "groups cannot be ordered by \(excerpt(name.text)), which is not selected",
                hint: "Order by a selected column, or by the name of an aggregate.")
        }
        query.order.append(Ordering(term, isDescending: isDescending, nullsFirst: nullsFirst))
    }

    /// A name that the embed gives to a value hides the column of that name.
    private func value(_ field: FieldSyntax, of embed: Embed) throws(RequestError) -> Term {
        for output in embed.spread + embed.query.outputs where output.name == field.name.text {
            guard case .value(let term) = output.content else { continue }
            // Only the aggregates of a spread are the parent's.
            if !term.isAggregate || !embed.spread.isEmpty { return try field.term(within: term) }
        }
        return try field.term(in: schema.tables[embed.query.entity])
    }

    /// One that is not selected is added without a name, so that no other parameter finds it.
    private func toOne(named name: String, in query: inout Query) throws(RequestError) -> Int {
        let selected = embed(named: name, in: query)
        let index: Int
        if let selected {
            index = query.embeds[selected].relationship
        } else {
            index = try relationship(named: name, hint: nil, from: query.entity)
        }
        let relationship = schema.model.entities[query.entity].relationships[index]
        guard !relationship.isToMany else {
            throw RequestError(
                .orderByMany, "\(name) is a to-many, so it gives no one value to order by",
                hint: "To order the embedded rows, write \(name).order=column.")
        }
        if let selected { return selected }
        query.embeds.append(Embed(name: "", relationship: index, query: Query(entity: relationship.target)))
        return query.embeds.count - 1
    }

    private func aggregate(named field: FieldSyntax, in query: Query) -> Term? {
        for output in query.outputs where output.name == field.name.text && field.path.isEmpty {
            if case .value(let term) = output.content, term.isAggregate { return term }
        }
        return nil
    }

    /// Whether all the rows of a group agree on it.
    private func isFixedInGroup(_ term: Term, of query: Query) -> Bool {
        if case .member(let whole, _, _) = term, isFixedInGroup(whole, of: query) { return true }
        if case .cast(let operand, _) = term, isFixedInGroup(operand, of: query) { return true }
        return query.outputs.contains { output in
            switch (output.content, term) {
            case (.value(term), _), (.value(.cast(term, _)), _): true
            case (.embed(let index, [], _), .column(_, let via)): via.first == index
            case (.value(.column(let link, [])), .column(_, let via)):
                via.first.map { .relationship(query.embeds[$0].relationship) } == link.field
            default: false
            }
        }
    }
}
