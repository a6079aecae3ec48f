import SyncdModel

/// What a refresh reports of the cache as it has left it.
extension Graph {
    /// The most rows that a problem looks at to find its cause. `syncd why` has no limit.
    private static let causeLimit = 50

    var countsByName: [String: Counts] {
        Dictionary(uniqueKeysWithValues: zip(shape.entities.map(\.name), journal.counts).filter { $0.1 != Counts() })
    }

    /// Adds the feed's held and denied rows to a result.
    func reportStanding(of feed: Int, in result: inout MergeResult) throws {
        let explanation = Explanation(Region(self))
        func add(_ kind: Node.State, code: String, explain: (Row, Int) throws -> String) throws -> Int {
            try [kind, kind.union(.struck)].reduce(0) { sum, kind in
                let room = max(0, Problem.reportLimit - result.problems.count)
                let (count, first) = try nodes.waiting(kind, feed: feed, limit: room)
                for id in first {
                    let message = try explain(explanation.region[id], Self.causeLimit)
                    result.problems.append(Problem(code: code, message: message))
                }
                return sum + count
            }
        }
        let denied = try add(.denied, code: "denied", explain: explanation.denial(of:limit:))
        let held = try add(.held, code: "held", explain: explanation.hold(of:limit:))
        (result.denied, result.held) = (denied, held)
    }

    /// The lists that the other side has taken outside their `min` and `max`.
    func cardinalityProblems(limit: Int) throws -> [Problem] {
        let region = Region(self)
        var problems: [Problem] = []
        for item in linkChanges.bounded.drain() where try problems.count < limit && journal.isVisible(item.node) {
            let (row, end) = (try region[item.node], shape.ends[item.end])
            let count = try Relations(region).related(to: row, at: end).count
            let broken: String
            if let maximum = end.relationship.maximum, count > maximum {
                broken = "more than its max of \(maximum)"
            } else if let minimum = end.relationship.minimum, count > 0, count < minimum {
                broken = "fewer than its min of \(minimum)"
            } else {
                continue
            }
            let name = try Explanation(region).describe(row)
            problems.append(Problem(code: "cardinality", message: "\(name) has \(count) \(end.name), \(broken)"))
        }
        return problems
    }
}
