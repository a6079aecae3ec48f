/// What a relationship holds: a model, an optional one or an array of them.
public protocol RelatedValue: Codable, Sendable, Hashable {
    associatedtype RelatedModel: CachedModel = Self
}

extension Optional: RelatedValue where Wrapped: CachedModel { public typealias RelatedModel = Wrapped }
extension Array: RelatedValue where Element: CachedModel { public typealias RelatedModel = Element }

/// A relationship. In a row from a `ModelContainer`, it loads when it is first touched.
///
/// In a row from a daemon, it is loaded only if the fetch prefetched it. Use `film.characters` in predicates and after prefetching. Where you cannot be sure, ask
/// `film.$characters.isLoaded`, call `film.$characters.get()`, or use ``ModelSource/load(_:of:prefetching:)``.
@propertyWrapper
public struct Related<Value: RelatedValue>: Sendable {
    // Boxed, so that a struct can lead to its own type.
    private indirect enum State {
        case notLoaded(name: String)
        case loaded(Value)
        case onTouch(name: String, RowOrigin)
    }

    private let state: State

    /// A loaded relationship, for rows that you make yourself.
    public init(_ value: Value) { state = .loaded(value) }

    /// One that is not loaded.
    public init() { self.init(notLoaded: "\(Value.self)") }

    fileprivate init(notLoaded name: String, of origin: RowOrigin? = nil) {
        state = origin.map { .onTouch(name: name, $0) } ?? .notLoaded(name: name)
    }

    /// Reading this when it is not loaded and cannot be is a programming error, like an index out of range, and stops the program.
    /// `#Predicate` needs a getter that does not throw, and any value that it gave would be a wrong answer.
    public var wrappedValue: Value {
        do { return try get() } catch { fatalError(error.description) }
    }

    public var projectedValue: Self { self }

    public var isLoaded: Bool {
        if case .onTouch(let name, let origin) = state { origin.hasLoaded(name) } else { loaded != nil }
    }

    /// What came with the row. Only that counts for equality, which a touch must not change.
    private var loaded: Value? { if case .loaded(let value) = state { .some(value) } else { nil } }

    /// The related rows, or ``CacheError/notLoaded(relationship:)``, or why a touch could not read them.
    public func get() throws(CacheError) -> Value {
        switch state {
        case .loaded(let value): return value
        case .onTouch(let name, let origin): return try origin.value(of: name)
        case .notLoaded(let name): throw .notLoaded(relationship: name)
        }
    }
}

extension Related: Hashable {
    public static func == (left: Self, right: Self) -> Bool { left.loaded == right.loaded }

    public func hash(into hasher: inout Hasher) { hasher.combine(loaded) }
}

extension Related: CustomStringConvertible {
    public var description: String {
        guard isLoaded, case .success(let value) = Result(catching: { try self.get() }) else { return "(not loaded)" }
        return "\(value)"
    }
}

extension Related: Codable {
    public init(from decoder: any Decoder) throws { self.init(try decoder.singleValueContainer().decode(Value.self)) }

    public func encode(to encoder: any Encoder) throws {
        var container = encoder.singleValueContainer()
        try container.encode(get())
    }
}

extension KeyedDecodingContainer {
    /// An absent member is a relationship that is not loaded, while `null` and `[]` are loaded and empty.
    public func decode<Value>(_ type: Related<Value>.Type, forKey key: Key) throws -> Related<Value> {
        guard contains(key) else { return Related(notLoaded: key.stringValue, of: RowDecoding.current?.origin) }
        return Related(try decodeRelated(Value.self, forKey: key))
    }
}

extension KeyedEncodingContainer {
    /// Leaves out a relationship that is not loaded.
    public mutating func encode<Value>(_ related: Related<Value>, forKey key: Key) throws {
        if related.isLoaded { try encode(related.get(), forKey: key) }
    }
}
