import SyncdBytes
import SyncdLocalStore

// Programs send few kinds of query, each many times. `/film?year=gte.2000&limit=5` and `/film?year=gte.2010&limit=5`
// have one shape, so the second is the first with another value, and needs neither parsing nor planning.

extension Snapshot {
    /// The query that the parameters state. It is valid while this snapshot is held.
    func query(of entity: String, _ parameters: [Parameter]) throws -> PreparedQuery {
        let shape = Shape(entity, parameters)
        if let known = preparedQueries[shape.key], (try? shape.fill(known, from: parameters)) != nil { return known }
        let (query, conditions) = try QueryParser(schema: schema).placedQuery(of: entity, parameters)
        let varying = shape.values.compactMap { value in
            conditions[value.parameter].flatMap { place in
                if case .test(_, .compare, _) = query.conditions[place] { place } else { nil }
            }
        }
        // The parser has the last word on what is a comparison.
        guard varying.count == shape.values.count else { return PreparedQuery(query, in: schema) }
        let prepared = PreparedQuery(query, in: schema, varying: varying)
        remember(prepared, as: shape.key)
        return prepared
    }
}

/// A request's parameters, without the values that its own columns are compared with.
private struct Shape {
    private static let comparisons = ["eq.", "lte.", "gte.", "lt.", "gt.", "neq."].map { Array($0.utf8) }

    let key: [UInt8]
    /// Where each value that is left out starts.
    private(set) var values: [(parameter: Int, offset: Int)] = []

    init(_ entity: String, _ parameters: [Parameter]) {
        var key = ByteBuffer(capacity: 256)
        entity.withSlice { key.appendCounted($0) }
        for (index, parameter) in parameters.enumerated() {
            // A dot leads into an embed.
            let isOwn = !parameter.name.utf8.contains(UInt8(ascii: "."))
            let offset = isOwn ? Self.comparisons.first(where: parameter.value.starts(with:))?.count : nil
            if let offset { values.append((index, offset)) }
            parameter.name.withSlice { key.appendCounted($0) }
            parameter.value.withSlice { key.appendCounted($0.part(0..<(offset ?? $0.count))) }
        }
        self.key = key.slice.array
    }

    func fill(_ query: PreparedQuery, from parameters: [Parameter]) throws {
        for (variable, value) in values.enumerated() {
            let text = Array(parameters[value.parameter].value[value.offset...])
            try query.set(variable: variable) { try Filter.value(text, for: $0) }
        }
    }
}
