import SyncdModel

/// What to read of one entity. It has been checked against a `QuerySchema`, so running it finds no unknown name.
package struct Query: Sendable {
    package var entity: Int
    package var outputs: [Output] = [] {
        didSet { isWholeRow = false }
    }
    /// The other parts name these by index, and an embed's own embeds by a path of indexes.
    package var embeds: [Embed] = []
    /// All must hold.
    package var conditions: [Condition] = []
    /// Ties go by key.
    package var order: [Ordering] = []
    package var limit: Int?
    package var offset = 0
    /// Whether the outputs are just those of `*`, for which the schema has the SQL ready.
    private(set) var isWholeRow = false

    package init(entity: Int) { self.entity = entity }

    /// Adds what `*` selects.
    package mutating func selectAll(in schema: QuerySchema) {
        let all = schema.tables[entity].allOutputs
        guard outputs.isEmpty else { return outputs.append(contentsOf: all) }
        outputs = all
        isWholeRow = true
    }

    /// With an aggregate, the other outputs are the grouping.
    package var isGrouped: Bool {
        if isWholeRow { return false }
        return outputs.contains { output in
            if case .value(let expression) = output.content { expression.isAggregate } else { false }
        }
    }

    /// Whether it can give no row though one matches.
    var skipsFirstRow: Bool { limit == 0 || offset > 0 }

    /// The embeds whose existence a condition tests.
    package var testedEmbeds: Set<Int> {
        var tested: Set<Int> = []
        Condition.all(conditions).forEachLeaf { leaf in
            if case .exists(let index, _) = leaf { tested.insert(index) }
        }
        return tested
    }

    /// The entities whose rows decide the answer.
    package func entities(in schema: QuerySchema) -> Set<Int> {
        var found = schema.tables[entity].sources
        for embed in embeds {
            found.formUnion(schema.tables[entity].routes[embed.relationship].hops.map(\.child))
            found.formUnion(embed.query.entities(in: schema))
        }
        return found
    }
}

/// A query over each row's related rows.
package struct Embed: Sendable {
    package var name: String
    package var relationship: Int
    package var query: Query
    /// The outputs that a spread to-one has handed to its parent.
    package var spread: [Output] = []

    package init(name: String, relationship: Int, query: Query) {
        self.name = name
        self.relationship = relationship
        self.query = query
    }
}

package struct Output: Sendable {
    package enum Content: Sendable {
        case value(Term)
        /// The rows of an embed, which is one of those of the row that the to-ones `via` lead to.
        case embed(Int, via: [Int], isToMany: Bool)
    }

    package var name: String
    package var content: Content
    /// For a spread to-many: the one output of the embed that it lists.
    package var listed: Int?

    package init(_ name: String, _ content: Content, listing listed: Int? = nil) {
        self.listed = listed
        self.name = name
        self.content = content
    }

    /// The same output, as the parent of a to-one embed sees it.
    package func through(_ embed: Int) -> Output {
        switch content {
        case .value(let expression): Output(name, .value(expression.through([embed])))
        case .embed(let index, let via, let isToMany):
            Output(name, .embed(index, via: [embed] + via, isToMany: isToMany), listing: listed)
        }
    }
}

package struct Ordering: Sendable {
    package var expression: Term
    package var isDescending: Bool
    package var nullsFirst: Bool

    package init(_ expression: Term, isDescending: Bool, nullsFirst: Bool) {
        self.expression = expression
        self.isDescending = isDescending
        self.nullsFirst = nullsFirst
    }
}
