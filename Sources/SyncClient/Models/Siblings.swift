import FoundationEssentials
import SyncdPosix

/// The rows of one model that came in one answer. A loop that touches a relationship of one usually goes on to the next,
/// so a touch also reads it for the rows that follow. That is used only for as long as the store stays unchanged.
final class Siblings: Sendable {
    /// The values of a row's key as the daemon spells them. They are bytes, since Swift takes some different texts for equal.
    typealias Key = [[UInt8]]

    private static let batchLimit = 256
    /// Escaping can make a key six times as long, and a request has a limit.
    private static let batchByteLimit = 4000

    /// What has been read of one relationship, at one version of the store.
    private struct ReadAhead {
        let version: String
        var touches = 0
        /// By the place of the row.
        var values: [Int: any Sendable] = [:]
        var asked: Set<Int> = []
    }

    let model: any CachedModel.Type
    private let loader: RelationshipLoader
    private let date: Date?
    private let keys = Monitor<[Key]>([])
    private let relationships = Monitor<[String: ReadAhead]>([:])

    init(of model: any CachedModel.Type, loader: RelationshipLoader, date: Date?) {
        (self.model, self.loader, self.date) = (model, loader, date)
    }

    /// Gives the row's place.
    func add(_ key: Key) -> Int {
        keys.withLock { keys in
            keys.append(key)
            return keys.count - 1
        }
    }

    /// Nil if the row has gone.
    func load<Value: RelatedValue>(_ name: String, ofRowAt place: Int) throws(CacheError) -> Loaded<Value>? {
        let version = try loader.endpoint.version()
        let known = relationships.withLock { relationships -> Loaded<Value>? in
            var ahead = relationships.removeValue(forKey: name) ?? ReadAhead(version: version)
            if ahead.version != version { ahead = ReadAhead(version: version) }
            defer { relationships[name] = ahead }
            ahead.touches += 1
            if ahead.touches > 1, !ahead.asked.contains(place) { read(name, Value.self, from: place, into: &ahead) }
            return ahead.values.removeValue(forKey: place) as? Loaded<Value>
        }
        if let known { return known }
        let alone: [Owner<Value>] = try loader.load(name, of: model, keys: [keys.withLock { $0[place] }], at: date)
        return alone.first?.loaded
    }

    /// It reads for as many rows as have been touched, so that a few touches never cost much. A row that it fails for
    /// is read alone when it is touched.
    private func read<Value: RelatedValue>(
        _ name: String, _ type: Value.Type, from start: Int, into ahead: inout ReadAhead
    ) {
        let following = keys.withLock { $0[start...].prefix(min(ahead.touches, Self.batchLimit)) }
        let shared = following[start].dropLast()
        var places: [[UInt8]: [Int]] = [:]
        var bytes = 0
        for (place, key) in zip(following.indices, following) where bytes < Self.batchByteLimit {
            guard let last = key.last, key.dropLast() == shared, ahead.asked.insert(place).inserted else { continue }
            places[last, default: []].append(place)
            bytes += last.count + 4
        }
        let owners: [Owner<Value>]? = try? loader.load(
            name, of: model, keys: places.keys.map { shared + [$0] }, at: date)
        for owner in owners ?? [] {
            for place in places[owner.lastOfKey] ?? [] { ahead.values[place] = owner.loaded }
        }
    }
}

/// The value of a relationship, which may itself be nil.
struct Loaded<Value: Sendable>: Sendable { let value: Value }

/// The answer to a touch: a row with only the relationship in it, and the last column of its key as text.
struct Owner<Value: RelatedValue>: Decodable {
    enum CodingKeys: String, CodingKey { case key = "_key", value = "_value" }

    let lastOfKey: [UInt8]
    let loaded: Loaded<Value>

    init(from decoder: any Decoder) throws {
        let container = try decoder.container(keyedBy: CodingKeys.self)
        lastOfKey = Array(try container.decode(String.self, forKey: .key).utf8)
        loaded = Loaded(value: try container.decodeRelated(Value.self, forKey: .value))
    }
}
