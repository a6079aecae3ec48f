/// What a relationship holds: a model, an optional one or an array of them.
public protocol RelatedValue: Codable, Sendable, Hashable {
    associatedtype RelatedModel: CachedModel = Self
}

extension Optional: RelatedValue where Wrapped: CachedModel { public typealias RelatedModel = Wrapped }
extension Array: RelatedValue where Element: CachedModel { public typealias RelatedModel = Element }

/// A relationship, which is loaded only if the fetch prefetched it.
///
/// Use `film.characters` in predicates and after prefetching. Where you cannot be sure, ask
/// `film.$characters.isLoaded`, call `film.$characters.get()`, or use ``Cache/load(_:of:prefetching:)``.
@propertyWrapper
public struct Related<Value: RelatedValue>: Sendable {
    // Boxed, so that a struct can lead to its own type.
    private indirect enum State {
        case notLoaded(name: String)
        case loaded(Value)
    }

    private let state: State

    /// A loaded relationship, for rows that you make yourself.
    public init(_ value: Value) { state = .loaded(value) }

    /// One that is not loaded.
    public init() { self.init(notLoaded: "\(Value.self)") }

    fileprivate init(notLoaded name: String) { state = .notLoaded(name: name) }

    /// Reading this when it is not loaded is a programming error, like an index out of range, and stops the program.
    /// `#Predicate` needs a getter that does not throw, and any value that it gave would be a wrong answer.
    public var wrappedValue: Value {
        do { return try get() } catch { fatalError(error.description) }
    }

    public var projectedValue: Self { self }

    public var isLoaded: Bool { loaded != nil }

    private var loaded: Value? { if case .loaded(let value) = state { .some(value) } else { nil } }

    /// The related rows, or ``CacheError/notLoaded(relationship:)``.
    public func get() throws(CacheError) -> Value {
        switch state {
        case .loaded(let value): return value
        case .notLoaded(let name): throw .notLoaded(relationship: name)
        }
    }
}

extension Related: Hashable {
    public static func == (left: Self, right: Self) -> Bool { left.loaded == right.loaded }

    public func hash(into hasher: inout Hasher) { hasher.combine(loaded) }
}

extension Related: CustomStringConvertible {
    public var description: String { loaded.map { "\($0)" } ?? "(not loaded)" }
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
        contains(key) ? Related(try decode(Value.self, forKey: key)) : Related(notLoaded: key.stringValue)
    }
}

extension KeyedEncodingContainer {
    /// Leaves out a relationship that is not loaded.
    public mutating func encode<Value>(_ related: Related<Value>, forKey key: Key) throws {
        if related.isLoaded { try encode(related.get(), forKey: key) }
    }
}
