import SyncdModel

/// Naming an entity, or one of its rows, outside the read grammar.
extension Model {
    package func entity(requested name: String) throws(RequestError) -> Int {
        if let index = entityIndex(named: name) { return index }
        throw RequestError(
            .unknownEntity, "there is no entity \(excerpt(name))",
            hint: RequestError.hint(for: name, among: entities.map(\.name)))
    }

    /// From a text for each of the key's columns.
    package func key(of entity: Int, requested texts: [String]) throws(RequestError) -> [Value] {
        let (name, columns) = (entities[entity].name, keyColumns(of: entity))
        guard texts.count == columns.count else {
            let count = columns.count == 1 ? "1 value" : "\(columns.count) values"
            throw RequestError(
                .syntax, "the key of \(name) is \(count), not \(texts.count)",
                hint: "Give \(columns.map(\.name).joined(separator: ", then ")).")
        }
        var key: [Value] = []
        for (column, text) in zip(columns, texts) {
            do {
                key.append(try column.attribute.value(fromText: text))
            } catch {
                throw RequestError(.syntax, "\(name).\(column.name): \(error.message)")
            }
        }
        return key
    }
}
