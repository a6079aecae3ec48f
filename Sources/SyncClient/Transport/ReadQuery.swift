import FoundationEssentials
import SyncdHTTPClient

/// A query in the daemon's read grammar, built up part by part.
struct ReadQuery<Model: CachedModel> {
    /// The daemon takes 32 KiB for the whole head of a request.
    static var lengthLimit: Int { 30_000 }

    /// The entities whose changes can change the answer, or nil for any.
    private(set) var entities: Set<String>? = [Model.entity]
    private var selected: [String] = []
    private var parameters: [String] = []
    private var aliasCount = 0

    init(_ predicate: Predicate<Model>?) throws(CacheError) {
        if let predicate { filter(by: try Condition(predicate)) }
    }

    init(_ descriptor: FetchDescriptor<Model>, withRequired: Bool = false) throws(CacheError) {
        try self.init(descriptor.predicate)
        try select(prefetching: descriptor.prefetching.map(\.tree), withRequired: withRequired)
        try sort(by: descriptor.sortBy)
        let (limit, offset) = try descriptor.page()
        page(limit: limit, offset: offset)
        try read(at: descriptor.at)
    }

    var hasFilter: Bool { !parameters.isEmpty }

    /// The entity and the query string.
    func target() throws(CacheError) -> String {
        let selection = selected.isEmpty ? [] : ["select=" + Self.encode(selected.joined(separator: ",").utf8)]
        let text = Model.entity + "?" + (selection + parameters).joined(separator: "&")
        guard text.utf8.count <= Self.lengthLimit else {
            throw .untranslatable(
                expression: String(text.prefix(60)) + "…",
                reason: "the request has \(text.utf8.count) bytes, and the limit is \(Self.lengthLimit)")
        }
        return text
    }

    mutating func filter(by condition: Condition) { selected += filter(Model.self, at: "", by: condition) }

    /// Names every column, so that one that the daemon no longer has is an error and not a nil.
    /// `withRequired` also prefetches the to-ones that cannot be nil, since they would have no value once their row is gone.
    mutating func select(prefetching trees: [PrefetchTree], withRequired: Bool) throws(CacheError) {
        selected += try selection(of: Model.self, prefetching: trees, requiredOutside: withRequired ? [] : nil)
    }

    /// Selects only this relationship, under another name.
    mutating func select(_ relationship: Relationship, as alias: String, withRequired: Bool) throws(CacheError) {
        let inner = try selection(of: relationship.target, prefetching: [], requiredOutside: withRequired ? [] : nil)
        selected.append("\(alias):\(Self.name(relationship.name))(\(inner.joined(separator: ",")))")
    }

    /// Adds nothing to the answer, but fails if the model lacks one of them.
    mutating func nameRelationships() { selected += Model.relationships.map { Self.name($0.name) + "()" } }

    mutating func selectKey() { selected += Model.columns.filter(\.isKey).map { Self.name($0.name) } }

    mutating func selectLastOfKey(as alias: String) {
        selected += Model.columns.filter(\.isKey).suffix(1).map { "\(alias):\(Self.name($0.name))::text" }
    }

    mutating func page(limit: Int?, offset: Int?) {
        if let limit { parameters.append("limit=\(limit)") }
        if let offset { parameters.append("offset=\(offset)") }
    }

    /// Asks for the last whole microsecond that is not after the date.
    mutating func read(at date: Date?) throws(CacheError) {
        guard let date else { return }
        guard let next = Timestamp.first(where: { $0 > date }), next.microseconds > Timestamp.range.lowerBound else {
            throw .untranslatable(expression: "at = \(date)", reason: "it is outside the years 0 to 9999")
        }
        parameters.append("_at=\(Timestamp(microseconds: next.microseconds - 1))")
    }

    private mutating func sort(by sorts: [Sort<Model>]) throws(CacheError) {
        var terms: [String] = []
        for sort in sorts {
            let direction = sort.order == .forward ? ".asc.nullsfirst" : ".desc.nullslast"
            switch Model.member(at: sort.keyPath) {
            case .column(let column): terms.append(Self.name(column.name) + direction)
            case .relatedColumn(let column, let name):
                guard let relationship = Model.relationships.first(where: { $0.name == name }) else { fallthrough }
                depend(on: relationship)
                terms.append("\(Self.name(name))(\(Self.name(column)))\(direction)")
            default:
                throw .untranslatable(
                    expression: "Sort(\(sort.keyPath))", reason: "it sorts by an attribute of the row or of a to-one")
            }
        }
        if !terms.isEmpty { parameters.append("order=" + Self.encode(terms.joined(separator: ",").utf8)) }
    }

    /// `chain` has the entities that required to-ones have led through, and is nil where those are not wanted.
    private mutating func selection(
        of model: any CachedModel.Type, prefetching trees: [PrefetchTree], requiredOutside chain: [String]?
    ) throws(CacheError) -> [String] {
        var items = model.columns.map { Self.name($0.name) }
        for (index, tree) in trees.enumerated() where !trees[..<index].contains(where: { $0.keyPath == tree.keyPath }) {
            let relationship = try model.relationship(at: tree.keyPath)
            depend(on: relationship)
            let nested = trees.filter { $0.keyPath == tree.keyPath }.flatMap(\.nested)
            let inner = try selection(
                of: relationship.target, prefetching: nested, requiredOutside: chain.map { _ in [] })
            items.append("\(Self.name(relationship.name))(\(inner.joined(separator: ",")))")
        }
        guard let chain, !chain.contains(model.entity) else { return items }
        let prefetched = trees.compactMap { try? model.relationship(at: $0.keyPath) }
        for relationship in model.relationships
        where relationship.kind == .required && !prefetched.contains(relationship) {
            depend(on: relationship)
            let inner = try selection(of: relationship.target, prefetching: [], requiredOutside: chain + [model.entity])
            items.append("\(Self.name(relationship.name))(\(inner.joined(separator: ",")))")
        }
        return items
    }

    /// Adds the filter for the rows at an embed's prefix, and gives the embeds that those rows need for it.
    private mutating func filter(_ model: any CachedModel.Type, at prefix: String, by condition: Condition) -> [String]
    {
        var embeds: [String] = []
        guard condition != .always else { return embeds }
        let terms = condition.conjuncts.map { term($0, of: model, at: prefix, embeds: &embeds) }
        parameters.append("\(prefix)and=(\(terms.joined(separator: ",")))")
        return embeds
    }

    /// Gives percent-encoded text. Negations stand only on single tests, so SQL's unknown can count as false.
    private mutating func term(
        _ condition: Condition, isNegated: Bool = false, of model: any CachedModel.Type, at prefix: String,
        embeds: inout [String]
    ) -> String {
        switch condition {
        case .not(let inner): return term(inner, isNegated: true, of: model, at: prefix, embeds: &embeds)
        case .never: return Self.encode(Self.name(model.columns.first?.name ?? "").utf8) + ".in.()"
        case .all(let parts), .any(let parts):
            let terms = parts.map { term($0, of: model, at: prefix, embeds: &embeds) }.joined(separator: ",")
            return if case .all = condition { "and(\(terms))" } else { "or(\(terms))" }
        case .test(_, let column, let test):
            let name = Self.encode(Self.name(column.name).utf8)
            guard case .passes(let operation, let operand) = test else { return name + Self.nullTest(isNegated) }
            let text = "\(name).\(isNegated ? "not." : "")\(operation).\(Self.encode(operand))"
            return isNegated && column.isOptional ? "or(\(name).is.null,\(text))" : text
        case .exists(_, let relationship, let count, let inner):
            depend(on: relationship)
            aliasCount += 1
            // No name in a model starts with an underscore.
            let alias = "_\(aliasCount)"
            let nested = filter(relationship.target, at: "\(prefix)\(alias).", by: inner)
            if count > 1 { parameters.append("\(prefix)\(alias).offset=\(count - 1)") }
            embeds.append("\(alias):\(Self.name(relationship.name))(\(nested.joined(separator: ",")))")
            return alias + Self.nullTest(isNegated)
        }
    }

    private mutating func depend(on relationship: Relationship) {
        if relationship.isDerived { entities = nil } else { entities?.insert(relationship.target.entity) }
    }

    /// The parameter that takes the rows with these keys, which differ only in their last value.
    static func filter(keys: [Siblings.Key], in columns: [String]) -> String {
        let terms = columns.enumerated().map { place, column in
            let values = keys.prefix(place == columns.count - 1 ? keys.count : 1).map { quoted($0[place]) }
            let test: [UInt8] =
                values.count == 1
                ? ".eq.".utf8 + values[0] : Array(".in.(".utf8) + values.joined(separator: ",".utf8) + ")".utf8
            return encode(quoted(column.utf8) + test)
        }
        return "&and=(\(terms.joined(separator: ",")))"
    }

    private static func nullTest(_ isNull: Bool) -> String { isNull ? ".is.null" : ".not.is.null" }

    /// In quotes, since it may be a word of the grammar.
    private static func name(_ name: String) -> String { String(decoding: quoted(name.utf8), as: UTF8.self) }

    private static func encode(_ bytes: some Sequence<UInt8>) -> String {
        HTTPURL.encode(bytes) { HTTPURL.isUnreserved($0) || "(),:\"".utf8.contains($0) }
    }
}
