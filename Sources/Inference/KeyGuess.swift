import SyncEngine
import SyncdJSONStream
import SyncdModel

/// The fields that tell records apart. A wrong key merges records unseen, so weak evidence gives no key at all.
struct KeyGuess {
    /// Indexes into the fields. Empty if only their position tells the records apart.
    var fields: [Int] = []
    var doubt: String?

    private enum Rank: Comparable {
        case id, ownID, dictionaryKey, code, link, otherID, name, shortText, time, text, weak, counter
    }

    private static let pairCandidateLimit = 8
    private static let lengthLimit = 300

    init(fields: [Int]) { self.fields = fields }

    init(_ all: [FoundField], of records: Series, entity: String) {
        let keys = all.map { Self.keys(of: $0, count: records.cells.count) }
        let ranked = all.indices.filter { keys[$0] != nil }.map { ($0, Self.rank(all[$0], isFirst: $0 == 0, entity)) }
        let order = ranked.sorted { $0.1 < $1.1 }
        let isUnique = { (indexes: [Int]) in
            Set(records.cells.indices.map { row in indexes.map { keys[$0]?[row] } }).count == records.cells.count
        }
        for (index, rank) in order where rank < .weak {
            // A record that is merely sent twice does not disprove an id.
            guard isUnique([index]) || (rank == .id && Self.repeatsAreCopies(keys[index] ?? [], records)) else {
                continue
            }
            // Anything is unique among one record, and a key that changes would make it a new row.
            guard records.cells.count > 1 || rank <= .name else { break }
            fields = [index]
            if rank > .dictionaryKey { doubt = "there is no usable `id`, and this is unique in the sample." }
            return
        }
        let few = order.filter { $0.1 < .weak }.prefix(Self.pairCandidateLimit).map(\.0)
        for (place, second) in few.enumerated() where records.cells.count > 1 {
            guard let first = few.prefix(place).first(where: { isUnique([$0, second]) }) else { continue }
            (fields, doubt) = ([first, second], "no one field is unique in the sample, but these two together are.")
            return
        }
        if let (index, _) = order.first(where: { $0.1 == .counter }), isUnique([index]) {
            (fields, doubt) = ([index], "only the serializer's counter is unique in the sample, and it may change.")
        }
    }

    /// Its values as they would be stored, if every record has one that can be a key.
    private static func keys(of field: FoundField, count: Int) -> [Value]? {
        guard let guess = field.type, [.text, .integer, .date, .timestamp].contains(guess.type),
            field.series.cells.count == count
        else { return nil }
        let attribute = Attribute(name: "key", type: guess.format == nil ? guess.type : .text)
        let keys = field.series.values.compactMap { value in
            value.keyText.flatMap { $0.utf8.count <= lengthLimit ? try? attribute.value(from: value) : nil }
        }
        return keys.count == count ? keys : nil
    }

    private static func rank(_ field: FoundField, isFirst: Bool, _ entity: String) -> Rank {
        let (name, last) = (field.wishes[0].folded, field.wishes[0].nameWords.last ?? "")
        if field.series.isCounter { return .counter }
        if field.series.path.root == .key { return .dictionaryKey }
        if field.series.path.steps.isEmpty || name == "id" { return .id }
        if ["uuid", "guid", "uid", "objectid", entity.folded + "id"].contains(name) { return .ownID }
        if ["key", "code", "slug", "sku", "isbn", "symbol", "number", "identifier", "sha"].contains(name) {
            return .code
        }
        if ["url", "uri", "href", "self", "link"].contains(name) { return .link }
        if ["id", "uuid", "key", "code"].contains(last) { return .otherID }
        if ["name", "username", "login", "email"].contains(name) { return .name }
        switch field.type?.type {
        case .date, .timestamp: return .time
        case .integer: return isFirst || ["year", "number", "no"].contains(last) ? .text : .weak
        default:
            let texts = field.series.values.compactMap(\.scalarText)
            // Amounts in quotes are unique by chance.
            if !isFirst, texts.allSatisfy({ Double($0.filter { $0 != "," }) != nil }) { return .weak }
            return texts.allSatisfy { $0.utf8.count <= 40 && !$0.contains(" ") } ? .shortText : .text
        }
    }

    private static func repeatsAreCopies(_ keys: [Value], _ records: Series) -> Bool {
        var seen: [Value: JSONLiteral] = [:]
        return zip(keys, records.values).allSatisfy { key, record in
            record.members != nil && (seen.updateValue(record, forKey: key) ?? record) == record
        }
    }
}
