import SyncdModel

extension Graph {
    /// `columns` are those of a row that have just changed to their values in `row`.
    func noteEmptied(_ columns: [Int], of entity: EntityShape, in row: [Value]) {
        for index in columns where row[index] == .null || row[index] == entity.columns[index].attribute.defaultValue {
            emptied.insert(Finding.Place(entity: entity.index, field: entity.columns[index].field))
        }
    }

    func noteEmptied(_ end: End) { emptied.insert(Finding.Place(entity: end.entity, field: .relationship(end.index))) }

    /// Brings the feed's lasting rejections and warnings up to date, once its spool is merged and settled.
    func noteFaults(of spool: Spool, feed: FeedTable.Row, rejections: Rejections) throws {
        let table = RejectionTable(connection, model: shape.layout.model, feed: feed.id)
        try table.update(from: spool, hasFound: !rejections.reasons.isEmpty) { entity, key in
            guard !rejections.reasons.isEmpty else { return nil }
            return rejections.reasons[keyHash(key, entity: entity)].map { Problem(code: $0.code, message: $0.message) }
        }
        try WarningTable(connection).update(feed, with: spool.findings, emptied: emptied)
    }
}
