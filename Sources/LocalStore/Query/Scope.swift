/// A query or one of its embeds, with what has been learnt about it while it runs.
final class Scope {
    let query: Query
    let table: QuerySchema.Table
    /// From the parent's rows to these. Nil for the outermost query, and where the rows are the parent's own.
    let route: QuerySchema.Route?
    let depth: Int
    let embeds: [Scope]
    /// All the parents that have a row here, if they were few enough to gather beforehand.
    var parents: Set<Int64>?
    /// The callback that tells whether one parent has a row here.
    var probe: Int?
    /// Rows that are known to pass the conditions, and that are all that need be read.
    var candidates: Set<Int64>?
    /// Nil where SQLite chooses.
    var entry: Entry?

    init(_ query: Query, in schema: QuerySchema, route: QuerySchema.Route? = nil, depth: Int = 0) {
        let table = schema.tables[query.entity]
        self.query = query
        self.table = table
        self.route = route
        self.depth = depth
        embeds = query.embeds.map {
            Scope($0.query, in: schema, route: table.routes[$0.relationship], depth: depth + 1)
        }
    }

    /// Another query of the same rows, which has the same embeds and shares what is known of them.
    init(_ scope: Scope, asking query: Query) {
        self.query = query
        (table, route, depth, embeds) = (scope.table, nil, scope.depth, scope.embeds)
        entry = scope.entry
    }

    func embed(at path: [Int]) -> Scope { path.reduce(self) { $0.embeds[$1] } }
}
