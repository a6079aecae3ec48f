/// What a transaction has done to the rows in the cache, net of what it undid: the counts and the change log.
final class Journal {
    private struct Marks: OptionSet {
        let rawValue: UInt8
        static let known = Marks(rawValue: 1)
        static let visible = Marks(rawValue: 2)
        /// In the cache now, and not when the transaction began.
        static let new = Marks(rawValue: 4)
        /// The other way round.
        static let gone = Marks(rawValue: 8)
        static let updated = Marks(rawValue: 16)
        static let logged = Marks(rawValue: 32)
    }

    /// The version that the changes get.
    let version: Int
    @exclusivity(unchecked) private(set) var counts: [Counts]
    private let nodes: NodeTable
    private var hasLogged = false
    private let marks = NodeMap<Marks>(blank: [])

    init(nodes: NodeTable, entityCount: Int, version: Int) {
        self.nodes = nodes
        self.version = version
        counts = Array(repeating: Counts(), count: entityCount)
    }

    var hasChanges: Bool { hasLogged || counts.contains { $0 != Counts() } }

    /// Spares `isVisible` a look at the table.
    func learn(_ id: Int, isVisible: Bool) {
        if !marks[id].contains(.known) { marks[id] = isVisible ? [.known, .visible] : .known }
    }

    func isVisible(_ id: Int) throws -> Bool {
        if !marks[id].contains(.known) { marks[id] = try nodes.isVisible(id) ? [.known, .visible] : .known }
        return marks[id].contains(.visible)
    }

    func wasVisible(_ id: Int) throws -> Bool { try isVisible(id) ? !isNew(id) : marks[id].contains(.gone) }

    func isNew(_ id: Int) -> Bool { marks[id].contains(.new) }

    func isUpdated(_ id: Int) -> Bool { marks[id].contains(.updated) }

    func noteAbsent(fresh id: Int) { marks[id] = .known }

    /// The caller saves the node with this version in it.
    func noteInserted(_ id: Int, entity: Int) {
        marks[id] = [.known, .visible, .new, .logged]
        counts[entity].inserted += 1
    }

    /// For a row in the cache whose node the caller has saved with this version in it.
    func noteLogged(_ id: Int) {
        marks[id].formUnion([.known, .visible, .logged])
        hasLogged = true
    }

    func noteUpdated(_ id: Int, entity: Int) throws {
        guard marks[id].isDisjoint(with: [.new, .updated]), try isVisible(id) else { return }
        marks[id].insert(.updated)
        counts[entity].updated += 1
        try log(id)
    }

    /// The caller saves the node with this version in it, or with none if the row is new: nobody has seen that one.
    func noteDeleted(_ id: Int, entity: Int) {
        let before = marks[id]
        if before.contains(.new) {
            marks[id] = .known
            counts[entity].inserted -= 1
        } else {
            marks[id] = [.known, .gone, .logged]
            counts[entity].deleted += 1
            if before.contains(.updated) { counts[entity].updated -= 1 }
        }
    }

    /// For the far end of a changed link: followers hear of it, but the counts are of the rows that state links.
    func noteRelinked(_ id: Int) throws {
        if try isVisible(id), !isNew(id) { try log(id) }
    }

    private func log(_ id: Int) throws {
        guard marks[id].insert(.logged).inserted else { return }
        hasLogged = true
        try nodes.setChanged(id, version: version)
    }
}
