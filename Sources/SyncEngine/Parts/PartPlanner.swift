import SyncdBytes
import SyncdHashing
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// Goes through all of a feed's parts in the order of rule 5, and picks those that are due.
final class PartPlanner {
    private let plan: FetchPlan
    private let order: FetchOrder
    private let windows: [TimeWindow?]
    /// Stands for `refetch`, since changes are noted only for what it watches at the time.
    private let seed: UInt64
    /// The parts that earlier rounds have asked for, by the digest of their id.
    private var asked: Set<UInt64> = []
    private var buffer = ByteBuffer()
    private var feed: Feed { plan.feed }

    init(_ plan: FetchPlan, order: FetchOrder) throws(Failure) {
        (self.plan, self.order) = (plan, order)
        if let windows = plan.feed.windows {
            // Taking that for no windows would unlist all their rows.
            guard let count = windows.count(now: plan.now) else {
                throw Failure(.source, "`from` of `windows` is now later than `to`", hint: "Check both, and the clock.")
            }
            guard count <= Windows.partLimit else { throw Self.tooMany }
        }
        windows = plan.feed.windows?.all(now: plan.now) ?? [nil]
        seed =
            switch plan.feed.policy.watched {
            case nil: 1
            case .row: 2
            case .columns(let names): Digest.of(names.sorted().joined(separator: " "))
            }
    }

    /// Without a ledger there are no parents, and nothing is stored.
    func dueParts(in ledger: (any PartLedger)?, directory: String) throws -> DueParts {
        let due = DueParts(directory: directory)
        if let forEach = feed.forEach, let ledger {
            try ledger.forEachParent(reading: plan.readColumns) { parent, node in
                guard forEach.conditions.allSatisfy({ $0.holds(for: parent.values[$0.column]) }) else { return }
                buffer.removeAll()
                for index in plan.signedColumns { buffer.appendValue(parent.values[index]) }
                for value in parent.related { buffer.appendValue(value) }
                // A row that has gone and come back after its node was forgotten has no change noted.
                if feed.policy.watched != nil { buffer.appendCount(node) }
                let part = DuePart(id: parent.key, parent: parent, signature: Digest.of(buffer.slice, seed: seed))
                try consider(part, node: node, in: ledger, for: due)
            }
        } else if let values = feed.values {
            for (index, value) in values.enumerated() {
                buffer.removeAll()
                buffer.appendValue(Value(value.name))
                let part = DuePart(id: buffer.slice.array, value: index, signature: Digest.of(value.object.description))
                try consider(part, in: ledger, for: due)
            }
        } else if feed.forEach == nil {
            try consider(DuePart(signature: feed.hasParts ? seed : 0), in: ledger, for: due)
        }
        return due
    }

    /// `base` lacks only its window.
    private func consider(_ base: DuePart, node: Int? = nil, in ledger: (any PartLedger)?, for due: DueParts) throws {
        let isChanged = node.flatMap { ledger?.isChanged(parent: $0) } ?? false
        due.total += windows.count
        guard feed.windows == nil || due.total <= Windows.partLimit else { throw Self.tooMany }
        for window in windows {
            var part = base
            if let window {
                buffer.removeAll()
                buffer.appendValue(Value(Timestamp.format(window.from)))
                part.id += buffer.slice.unsafeBytes
                part.window = window
            }
            let stored = try ledger?.part(part.id)
            guard stored.map({ isDue(part, $0.state, isChanged: isChanged) }) ?? true, isFirstTime(part) else {
                if let stored { due.kept.append(stored.row) }
                continue
            }
            if let stored, let ledger {
                (part.row, part.tried) = (stored.row, stored.state.tried)
                if !order.isForced { part.checkpoint = try ledger.checkpoint(of: stored) }
            }
            if feed.resume != nil, let node, let ledger { part.parentVersion = try ledger.version(ofParent: node) }
            try due.append(part)
        }
    }

    private func isDue(_ part: DuePart, _ state: PartState, isChanged: Bool) -> Bool {
        if !feed.hasParts || order.isForced || isChanged || part.signature != state.signature { return true }
        // A reload has moved a fixed `to`.
        if case .fixed? = feed.windows?.to, state.until != part.window?.to { return true }
        guard order.scope == .whole else { return order.scope == .retry && state.hasFailed }
        // A fetch that seems to lie ahead is of unknown age.
        guard let fetched = state.fetched, fetched <= plan.now else { return true }
        // An earlier try at this same refresh has stored it.
        guard fetched < plan.now else { return false }
        var fullEvery = feed.forEach?.fullEvery
        if let window = part.window, let windows = feed.windows {
            guard state.until == window.to, fetched > window.to + windows.lookback.microseconds else { return true }
            fullEvery = windows.fullEvery
        } else if feed.forEach?.refetchesAlways != false {
            return true
        }
        return fullEvery.map { plan.now - fetched >= $0.microseconds } ?? false
    }

    private func isFirstTime(_ part: DuePart) -> Bool {
        !feed.policy.recurses || asked.insert(part.id.withSlice { Digest.of($0) }).inserted
    }

    private static let tooMany = Failure(
        .source, "the feed has more than \(Windows.partLimit) parts, which is the limit", hint: "Take a longer `step`.")
}
