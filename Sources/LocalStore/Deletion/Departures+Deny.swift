import SyncdModel

extension Departures {
    /// The leaving rows that a `deny` keeps, and those whose going would take a kept row along (rule 17).
    func rowsToPin() throws -> [Int] {
        var found = Worklist<Int>()
        var stack = pinned.items
        /// The leaving rows that each leaving row would deny if it stayed.
        var wouldDeny: [Int: [Int]] = [:]
        func pin(_ id: Int) {
            guard graph.leaving[id] != nil, !graph.isNewcomer(id), !found.contains(id) else { return }
            found.add(id)
            stack.append(id)
        }
        for id in order where !graph.isNewcomer(id) {
            let node = try graph.current(id)
            for end in graph.shape.entities[node.entity].ends where end.rule == .deny {
                for other in try graph.related(to: node, at: end) {
                    guard graph.leaving[other] == nil else {
                        wouldDeny[other, default: []].append(id)
                        continue
                    }
                    if graph.leaving[id] == .deleted { throw try graph.denial(of: node, at: end, by: other) }
                    pin(id)
                }
            }
        }
        while let id = stack.popLast() {
            for other in try causes(of: id) + wouldDeny[id, default: []] {
                if graph.leaving[other] == .deleted { throw try graph.denial(of: graph.current(other), keeping: id) }
                pin(other)
            }
        }
        return found.items
    }

    /// The rows whose going would take this one along.
    private func causes(of id: Int) throws -> [Int] {
        let node = try graph.current(id)
        var causes = try graph.isSent(node) && condemned[id] != .deleted ? [] : cascaders[id] ?? []
        for end in graph.shape.entities[node.entity].ends where end.needsTarget {
            guard try end.isRequired || graph.named(by: node, at: end) != nil else { continue }
            if let needed = try graph.partner(of: node, at: end, among: graph.isPresentOrLeaving) {
                causes.append(needed)
            }
        }
        return causes
    }
}
