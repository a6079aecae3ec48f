import SyncdModel

/// The records that only the store could find fault with (rule 10). The merge starts again without them.
struct Rejections {
    struct Reason {
        let code: String
        let message: String
    }

    var reasons: [KeyHash: Reason] = [:]
    /// Under `on_reject: clear`, the records to store without some of their attributes.
    var clearings: [KeyHash: (reason: Reason, attributes: Set<Int>)] = [:]
    /// Rows whose `unique` value is taken, and that no record of this refresh can be blamed for. They are held.
    var duplicates: Set<Int> = []
    /// Rows that references must not follow a `unique` value to, since they will not stay.
    var shunned: Set<KeyHash> = []
    /// The stretches of the spool that are nested in a rejected record, in order.
    private(set) var skipped: [Range<Int>] = []
    /// One for each faulty key that is not nested in another, up to the report's limit.
    private(set) var problems: [Problem] = []
    private(set) var count = 0

    var isEmpty: Bool { reasons.isEmpty && clearings.isEmpty }

    /// Grows with each thing that a try finds out.
    var size: Int {
        clearings.values.reduce(reasons.count + duplicates.count + shunned.count) { $0 + $1.attributes.count }
    }

    /// Finds the records that `reasons` names.
    mutating func locate(in spool: Spool, graph: Graph) throws {
        var reader = SpoolReader(spool)
        // The runs of records that wait for the one that encloses them, each with where it starts.
        var open: [(depth: Int, start: Int)] = []
        var found: [(nested: Range<Int>, key: KeyHash)] = []
        var offset = 0
        while offset < reader.end {
            let record = try reader.record(at: offset)
            var start = offset
            while let last = open.last, last.depth > record.depth { start = open.removeLast().start }
            if record.depth > open.last?.depth ?? 0 { open.append((record.depth, start)) }
            let key = graph.keyHash(record.key, entity: record.entity)
            if record.kind == .record, reasons[key] != nil {
                while let last = found.last, last.nested.upperBound >= start { found.removeLast() }
                found.append((start..<offset, key))
            } else if record.kind == .record, clearings[key] != nil {
                found.append((offset..<offset, key))
            }
            offset = record.end
        }
        skipped = found.map(\.nested).filter { !$0.isEmpty }
        var counted: Set<KeyHash> = []
        problems = []
        for (nested, key) in found where counted.insert(key).inserted && problems.count < Problem.reportLimit {
            guard let reason = reasons[key] ?? clearings[key]?.reason else { continue }
            let path = try reader.record(at: nested.upperBound).path.string
            problems.append(Problem(code: reason.code, path: path, message: reason.message))
        }
        count = counted.count { reasons[$0] != nil }
    }
}
