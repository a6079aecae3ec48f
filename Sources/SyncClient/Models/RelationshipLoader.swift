import FoundationEssentials
import SyncdHTTPClient
import SyncdPosix

/// Decodes the rows of a store in this process, so that each can load its relationships when they are touched.
final class RelationshipLoader: Sendable {
    private struct Reading: Hashable {
        let model: ObjectIdentifier
        let relationship: String
        let date: Date?
    }

    let endpoint: any LocalEndpoint
    private let checked = Monitor<Set<ObjectIdentifier>>([])
    /// The queries that touches have needed, up to their filter.
    private let targets = Monitor<[Reading: String]>([:])
    private let keys = Monitor<[ObjectIdentifier: [RowOrigin.KeyColumn]]>([:])

    init(_ endpoint: any LocalEndpoint) { self.endpoint = endpoint }

    func hasChecked(_ model: any CachedModel.Type) -> Bool { checked.withLock { $0.contains(ObjectIdentifier(model)) } }

    func noteChecked(_ model: any CachedModel.Type) { checked.withLock { _ = $0.insert(ObjectIdentifier(model)) } }

    func rows<Model: CachedModel>(of model: Model.Type, in response: HTTPResponse, at date: Date?) throws(CacheError)
        -> [Model]
    {
        try decode(BoundRow<Model>.self, in: response, at: date).map(\.row)
    }

    /// The rows that are still there, each with this relationship. The keys differ only in their last value.
    /// It blocks for one indexed read.
    func load<Model: CachedModel, Value: RelatedValue>(
        _ name: String, of model: Model.Type, keys: [Siblings.Key], at date: Date?
    ) throws(CacheError) -> [Owner<Value>] {
        let filter = ReadQuery<Model>.filter(keys: keys, in: keyColumns(of: model).map(\.name))
        let request = HTTPRequest(path: try target(for: name, of: model, at: date) + filter)
        return try decode(Owner<Value>.self, in: endpoint.respond(to: request, cancellation: nil), at: date)
    }

    func keyColumns<Model: CachedModel>(of model: Model.Type) -> [RowOrigin.KeyColumn] {
        keys.withLock { keys in
            if let known = keys[ObjectIdentifier(model)] { return known }
            let found = Model.schema.properties.compactMap { property -> RowOrigin.KeyColumn? in
                guard case .column(let column) = property.member, column.isKey else { return nil }
                return RowOrigin.KeyColumn(name: column.name, keyPath: property.keyPath)
            }
            keys[ObjectIdentifier(model)] = found
            return found
        }
    }

    private func target<Model: CachedModel>(for name: String, of model: Model.Type, at date: Date?) throws(CacheError)
        -> String
    {
        let reading = Reading(model: ObjectIdentifier(model), relationship: name, date: date)
        if let known = targets.withLock({ $0[reading] }) { return known }
        guard let relationship = Model.relationships.first(where: { $0.name == name }) else {
            throw .notLoaded(relationship: name)
        }
        var query = try ReadQuery<Model>(nil)
        query.selectLastOfKey(as: "_key")
        try query.select(relationship, as: "_value", withRequired: date == nil)
        try query.read(at: date)
        let target = try query.target()
        targets.withLock { targets in
            // Past times have no end.
            if targets.count >= 1000 { targets = [:] }
            targets[reading] = target
        }
        return target
    }

    private func decode<Row: Decodable>(_ type: Row.Type, in response: HTTPResponse, at date: Date?) throws(CacheError)
        -> [Row]
    {
        try RowDecoding.$current.withValue(RowDecoding(loader: self, date: date)) {
            Result { () throws(CacheError) in try response.rows(of: Row.self) }
        }.get()
    }
}
