import SyncdLocalStore
import SyncdModel

extension QueryParser {
    /// By its name, its target's, or else its column's. A hint is the name or a column of either of its ends.
    func relationship(named name: String, hint: String?, from entity: Int) throws(RequestError) -> Int {
        let (model, table) = (schema.model, schema.tables[entity])
        let all = model.entities[entity].relationships
        func spellings(_ index: Int, of entity: Int) -> [String] {
            [model.entities[entity].relationships[index].name]
                + model.columns(of: .relationship(index), in: entity).map(\.name)
        }
        var found = all.indices.filter { all[$0].name == name }
        if found.isEmpty || hint != nil {
            found = all.indices.filter { all[$0].name == name || model.entities[all[$0].target].name == name }
        }
        if found.isEmpty { found = all.indices.filter { spellings($0, of: entity).contains(name) } }
        if let hint {
            let own = found.filter { spellings($0, of: entity).contains(hint) }
            found =
                !own.isEmpty
                ? own
                : found.filter { index in
                    all[index].inverse.map { spellings($0, of: all[index].target).contains(hint) } == true
                }
        }
        guard let first = found.first else {
            throw RequestError(
                .unknownRelationship,
                "\(table.name) has no relationship \(excerpt(hint.map { "\(name)!\($0)" } ?? name))",
                hint: RequestError.hint(for: hint ?? name, among: table.relationshipNames))
        }
        guard found.count == 1 else {
            throw RequestError(
                .ambiguous, "more than one relationship leads from \(table.name) to \(name)",
                hint: "Name one of \(found.map { all[$0].name }.joined(separator: ", ")).")
        }
        return first
    }

    /// By the name that it has in the answer, or else by its relationship's or its target's.
    func embed(named name: String, in query: Query) -> Int? {
        guard !name.isEmpty else { return nil }
        let relationships = schema.tables[query.entity].relationshipNames
        return query.embeds.firstIndex { $0.name == name }
            ?? query.embeds.firstIndex { !$0.name.isEmpty && relationships[$0.relationship] == name }
            ?? query.embeds.firstIndex { !$0.name.isEmpty && schema.tables[$0.query.entity].name == name }
    }

    func notEmbedded(_ name: String, in query: Query) -> RequestError {
        let table = schema.tables[query.entity]
        let selected = query.embeds.map(\.name).filter { !$0.isEmpty }
        return RequestError(
            .notEmbedded, "\(excerpt(name)) is not embedded in \(table.name) by select",
            hint: table.relationshipNames.contains(name)
                ? "Add \(name)(*) to select, or \(name)!inner() to keep only the rows with a match."
                : RequestError.hint(for: name, among: selected.isEmpty ? table.relationshipNames : selected))
    }
}
