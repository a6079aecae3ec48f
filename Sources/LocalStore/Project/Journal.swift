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

    private static let pageBits = 8

    /// The version that the changes get.
    let version: Int
    @exclusivity(unchecked) private(set) var counts: [Counts]
    private let nodes: NodeTable
    private var hasLogged = false

    // A byte for each node, in pages, so that memory follows the nodes touched and not the size of the store.
    @exclusivity(unchecked) private var marks: [Marks] = []
    @exclusivity(unchecked) private var pages: [Int: Int] = [:]
    @exclusivity(unchecked) private var lastPage = (number: -1, start: 0)

    init(nodes: NodeTable, entityCount: Int, version: Int) {
        self.nodes = nodes
        self.version = version
        counts = Array(repeating: Counts(), count: entityCount)
    }

    var hasChanges: Bool { hasLogged || counts.contains { $0 != Counts() } }

    /// Spares `isVisible` a look at the table.
    func learn(_ id: Int, isVisible: Bool) {
        if !self[id].contains(.known) { self[id] = isVisible ? [.known, .visible] : .known }
    }

    func isVisible(_ id: Int) throws -> Bool {
        let slot = slot(id)
        if !marks[slot].contains(.known) { marks[slot] = try nodes.isVisible(id) ? [.known, .visible] : .known }
        return marks[slot].contains(.visible)
    }

    func wasVisible(_ id: Int) throws -> Bool { try isVisible(id) ? !isNew(id) : self[id].contains(.gone) }

    func isNew(_ id: Int) -> Bool { self[id].contains(.new) }

    func isUpdated(_ id: Int) -> Bool { self[id].contains(.updated) }

    func noteAbsent(fresh id: Int) { self[id] = .known }

    /// The caller saves the node with this version in it.
    func noteInserted(_ id: Int, entity: Int) {
        self[id] = [.known, .visible, .new, .logged]
        counts[entity].inserted += 1
    }

    /// For a row in the cache whose node the caller has saved with this version in it.
    func noteLogged(_ id: Int) {
        self[id].formUnion([.known, .visible, .logged])
        hasLogged = true
    }

    func noteUpdated(_ id: Int, entity: Int) throws {
        let slot = slot(id)
        guard marks[slot].isDisjoint(with: [.new, .updated]), try isVisible(id) else { return }
        marks[slot].insert(.updated)
        counts[entity].updated += 1
        try log(id)
    }

    /// The caller saves the node with this version in it, or with none if the row is new: nobody has seen that one.
    func noteDeleted(_ id: Int, entity: Int) {
        let before = self[id]
        if before.contains(.new) {
            self[id] = .known
            counts[entity].inserted -= 1
        } else {
            self[id] = [.known, .gone, .logged]
            counts[entity].deleted += 1
            if before.contains(.updated) { counts[entity].updated -= 1 }
        }
    }

    /// For the far end of a changed link: followers hear of it, but the counts are of the rows that state links.
    func noteRelinked(_ id: Int) throws {
        if try isVisible(id), !isNew(id) { try log(id) }
    }

    private func log(_ id: Int) throws {
        let slot = slot(id)
        guard marks[slot].insert(.logged).inserted else { return }
        hasLogged = true
        try nodes.setChanged(id, version: version)
    }

    private subscript(id: Int) -> Marks {
        get {
            let slot = slot(id)
            return marks[slot]
        }
        set {
            let slot = slot(id)
            marks[slot] = newValue
        }
    }

    @inline(__always) private func slot(_ id: Int) -> Int {
        let number = id >> Self.pageBits
        if number != lastPage.number { turn(to: number) }
        return lastPage.start + id & (1 << Self.pageBits - 1)
    }

    private func turn(to number: Int) {
        if let start = pages[number] {
            lastPage = (number, start)
            return
        }
        lastPage = (number, marks.count)
        pages[number] = marks.count
        marks += repeatElement([], count: 1 << Self.pageBits)
    }
}
