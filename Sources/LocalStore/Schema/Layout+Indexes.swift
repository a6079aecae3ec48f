import SyncdModel

extension Layout {
    struct Index {
        /// The columns that it is for.
        let stated: [Column]
        /// Those, and perhaps the key's.
        var columns: [Column]
    }

    /// The indexes of an entity's table, other than the key's.
    ///
    /// An item of `indexes` goes on with the key, which is the order of ties, so that a page needs no sort of all the
    /// rows that tie. That makes it larger and slower to build, so it is left out where ties are unlikely.
    func indexes(of entity: Int) -> [Index] {
        let (definition, key) = (model.entities[entity], model.keyColumns(of: entity))
        func plain(_ fields: [Field]) -> Index {
            let columns = fields.flatMap { model.columns(of: $0, in: entity) }
            return Index(stated: columns, columns: columns)
        }
        func sorted(_ fields: [Field]) -> Index {
            var index = plain(fields)
            let tiesRarely =
                index.stated.contains { $0.attribute.type == .real || $0.attribute.type == .timestamp }
                || definition.unique.contains { $0.allSatisfy(fields.contains) }
            if !tiesRarely { index.columns += key.filter { !fields.contains($0.field) } }
            return index
        }
        let wanted =
            definition.unique.map(plain) + definition.indexes.map(sorted)
            + definition.relationships.indices.map { plain([.relationship($0)]) }
            + (definition.expiry.map { [plain([.attribute($0.attribute)])] } ?? [])
        var made = [key]
        return wanted.filter { index in
            guard !made.contains(where: { $0.starts(with: index.columns) }) else { return false }
            made.append(index.columns)
            return true
        }
    }
}
