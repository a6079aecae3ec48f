import FoundationEssentials
import SyncdPosix

/// Where one row came from, and the relationships that it has loaded since. All copies of the row share it.
final class RowOrigin: Sendable {
    /// A key path to a stored property holds nothing that can change.
    struct KeyColumn: @unchecked Sendable {
        let name: String
        let keyPath: AnyKeyPath
    }

    private struct State {
        /// Among the siblings.
        var place = 0
        var loaded: [String: any Sendable] = [:]
    }

    private let siblings: Siblings
    private let state = Monitor(State())

    fileprivate init(among siblings: Siblings) { self.siblings = siblings }

    fileprivate func identify(by key: Siblings.Key) { state.withLock { $0.place = siblings.add(key) } }

    func hasLoaded(_ name: String) -> Bool { state.withLock { $0.loaded[name] != nil } }

    /// It reads under the lock, so that tasks that touch it at once all get the same rows.
    func value<Value: RelatedValue>(of name: String) throws(CacheError) -> Value {
        try state.withLock { state throws(CacheError) in
            if let known = state.loaded[name] as? Loaded<Value> { return known.value }
            let found: Loaded<Value>? = try siblings.load(name, ofRowAt: state.place)
            guard let value = found?.value ?? (Value.self as? any EmptiableValue.Type)?.empty as? Value else {
                throw .rowNotFound(entity: siblings.model.entity)
            }
            state.loaded[name] = Loaded(value: value)
            return value
        }
    }
}

private protocol EmptiableValue { static var empty: Self { get } }
extension Optional: EmptiableValue { fileprivate static var empty: Self { nil } }
extension Array: EmptiableValue { fileprivate static var empty: Self { [] } }

/// The decoding of one answer, which happens on one thread. A generated type's decoder has no way to pass it on.
final class RowDecoding: @unchecked Sendable {
    @TaskLocal static var current: RowDecoding?

    let loader: RelationshipLoader
    private let date: Date?
    private var siblings: [ObjectIdentifier: Siblings] = [:]
    /// Of the row that is being decoded.
    fileprivate(set) var origin: RowOrigin?

    init(loader: RelationshipLoader, date: Date?) { (self.loader, self.date) = (loader, date) }

    fileprivate func siblings(of model: any CachedModel.Type) -> Siblings {
        if let known = siblings[ObjectIdentifier(model)] { return known }
        let made = Siblings(of: model, loader: loader, date: date)
        siblings[ObjectIdentifier(model)] = made
        return made
    }
}

/// Decodes a row, and tells its relationships whose they are.
struct BoundRow<Model: CachedModel>: Decodable {
    private struct Name: CodingKey {
        let stringValue: String
        var intValue: Int? { nil }

        init(stringValue: String) { self.stringValue = stringValue }
        init?(intValue: Int) { nil }
    }

    let row: Model

    init(from decoder: any Decoder) throws {
        guard let decoding = RowDecoding.current else {
            row = try Model(from: decoder)
            return
        }
        let (outer, origin) = (decoding.origin, RowOrigin(among: decoding.siblings(of: Model.self)))
        decoding.origin = origin
        defer { decoding.origin = outer }
        let row = try Model(from: decoder)
        origin.identify(
            by: try decoding.loader.keyColumns(of: Model.self).map { column in
                // A `Date` may be too coarse to give its timestamp back.
                let text =
                    try Constant(row[keyPath: column.keyPath]).text
                    ?? decoder.container(keyedBy: Name.self).decode(String.self, forKey: Name(stringValue: column.name))
                return Array(text.utf8)
            })
        self.row = row
    }
}

extension KeyedDecodingContainer {
    func decodeRelated<Value: RelatedValue>(_ type: Value.Type, forKey key: Key) throws -> Value {
        guard RowDecoding.current != nil else { return try decode(Value.self, forKey: key) }
        typealias Row = BoundRow<Value.RelatedModel>
        let value: Value? =
            if Value.self is [Value.RelatedModel].Type {
                try decode([Row].self, forKey: key).map(\.row) as? Value
            } else if try Value.self is Value.RelatedModel?.Type && decodeNil(forKey: key) {
                nil
            } else {
                try decode(Row.self, forKey: key).row as? Value
            }
        return try value ?? decode(Value.self, forKey: key)
    }
}
