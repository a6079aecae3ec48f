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
    /// The stretches of the spool that are nested in a rejected record, in order.
    private(set) var skipped: [Range<Int>] = []
    /// One for each faulty key that is not nested in another, up to the report's limit.
    private(set) var problems: [Problem] = []
    private(set) var count = 0

    var isEmpty: Bool { reasons.isEmpty && clearings.isEmpty }

    /// Blames a lost `unique` value on a record that `feed` has changed from `firstStamp` on, by starting the merge
    /// again without that record. With `clears`, it is only without the record's optional values.
    func rejecter(feed: Int, firstStamp: Int, clears: Bool) -> Resolver.Rejecter {
        Resolver.Rejecter(isRejectable: { $0.claim(feed).map { $0.stamp >= firstStamp } ?? false }) { clashes, region in
            var more = self
            // If no record had the key, as when `Rekeying` gave it, the row is held instead.
            let clashes = try clashes.filter {
                try !(clears && $0.isConsequence) && reasons[region.graph.keyHash(of: $0.loser.stored)] == nil
            }
            for clash in clashes {
                let (entity, key) = (clash.loser.entity, try region.graph.keyHash(of: clash.loser.stored))
                let columns = entity.unique[clash.contest.item].map { entity.columns[$0] }
                let keeper = try Explanation(region).describe(clash.keeper)
                let names = columns.map(\.name).joined(separator: ", ")
                let reason = Reason(
                    code: "unique",
                    message: "\(names) \(clash.contest.values.described) must be unique, and \(keeper) has it")
                let optional = entity.attributes.filter { attribute in
                    columns.contains { $0.field == .attribute(attribute) }
                        && !entity.definition.attributes[attribute].isRequired
                }
                let cleared = clearings[key]?.attributes ?? []
                if clears, !cleared.isSuperset(of: optional) {
                    more.clearings[key] = (reason, cleared.union(optional))
                } else {
                    more.reasons[key] = reason
                }
            }
            // Each new start has fewer records or fewer values.
            if !clashes.isEmpty { throw Merge.Restart(rejections: more) }
        }
    }

    /// Finds the records that `reasons` names.
    mutating func locate(in spool: Spool, graph: Graph, standIns: StandIns?) throws {
        var reader = RecordReader(spool, standIns: standIns)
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
            let record = try reader.record(at: nested.upperBound)
            var problem = Problem(code: reason.code, path: record.path.string, message: reason.message)
            problem.name(key: record.key, of: record.entity, in: graph.shape.layout.model)
            problems.append(problem)
        }
        count = counted.count { reasons[$0] != nil }
    }
}
