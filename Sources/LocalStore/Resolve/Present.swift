import SyncdModel

/// Layer 3: the largest set of rows in which each is sent, or may stay unsent, and has what it needs.
///
///     staff: [{"id": 1, "boss": 2}, {"id": 2, "boss": 1}, {"id": 3, "boss": 4}]
///
/// With a cascade from boss to staff, all three count as present at first. Row 3 is struck, as row 4 is not there, and
/// rows 1 and 2 stay for each other. Striking a row never helps another, so every order ends at the same set.
final class Present {
    /// The rows that have been struck since `restore`.
    @exclusivity(unchecked) private(set) var struck: [Row] = []
    /// The claims that have been found unsent since `restore`.
    @exclusivity(unchecked) private(set) var unsent: [(row: Row, index: Int)] = []
    /// The pinned rows that would have been struck.
    private(set) var denied: [Row] = []
    private let region: Region
    private let doubts: Doubts
    private let needs: Needs
    private let kept: Kept
    /// The claims that are in doubt whenever the striking starts over.
    private var suspects: [ClaimID] = []

    init(_ region: Region, doubts: Doubts, kept: Kept) {
        self.region = region
        self.doubts = doubts
        self.kept = kept
        needs = Needs(region: region)
    }

    /// Counts as present and sent all that might become so, starting from rows whose links or claims have changed.
    func assume(relinked: [Row], edited: [Row]) throws {
        var stack = relinked + edited
        for row in relinked { doubts.relink(row) }
        for row in edited { try doubts.spread(from: row, presence: false) { stack.append($0) } }
        while let row = stack.popLast() {
            try region.graph.checkCancellation()
            var gains = false
            for index in row.claims.indices where row.claims[index].isSaid && !row.claims[index].isSent {
                row.claims[index].flags.insert(.sent)
                doubts.claims.append(ClaimID(node: row.id, feed: row.claims[index].feed))
                gains = true
            }
            let enters = try !row.isPresent && row.isSaid && !needs.isHopeless(row)
            if enters { row.isPresent = true }
            if enters || gains { try doubts.spread(from: row, presence: enters) { stack.append($0) } }
        }
        suspects += doubts.claims
        doubts.claims = []
    }

    /// Takes back all striking.
    func restore() {
        for row in struck { row.isPresent = true }
        for (row, index) in unsent where row.claims[index].isSaid { row.claims[index].flags.insert(.sent) }
        (struck, unsent, denied) = ([], [], [])
    }

    /// Puts all that has been assumed in doubt.
    func start() {
        for row in doubts.judged { doubts.add(row) }
        doubts.claims = suspects
    }

    /// Strikes until nothing is in doubt, and gives the rows that it has looked at.
    func settle() throws -> [Row] {
        var examined: [Row] = []
        while true {
            while let row = try doubts.next() {
                try region.graph.checkCancellation()
                guard row.isPresent else { continue }
                if !row.isSent, try !kept.mayStay(row) {
                    try strike(row, cause: kept.cause(for: row, otherwise: kept.isListed(row) ? .unlisted : .orphan))
                } else if try !needs.areMet(for: row) {
                    try strike(row, cause: kept.cause(for: row, otherwise: .held))
                }
                if row.isPresent { examined.append(row) }
            }
            if doubts.claims.isEmpty { return examined }
            try findUnsent()
        }
    }

    func strike(_ row: Row, cause: Cause) throws {
        guard !row.isPinned else { return denied.append(row) }
        guard row.isPresent else { return }
        // A row that has lost its past was struck before, and that was why it left.
        if row.wasPresent || !row.wasVisible { row.cause = cause }
        row.isPresent = false
        struck.append(row)
        try doubts.spread(from: row, presence: true)
    }

    private func findUnsent() throws {
        let batch = doubts.claims
        doubts.claims = []
        var search = SupportSearch<ClaimID>(isRoot: isRoot, supporters: supporters)
        for suspect in batch where try region[suspect.node].has(.sent, suspect.feed) {
            try region.graph.checkCancellation()
            for claim in try search.unsupported(from: suspect) {
                let row = try region[claim.node]
                guard let index = row.claimIndex(claim.feed) else { continue }
                row.claims[index].flags.remove(.sent)
                unsent.append((row, index))
                try doubts.spread(from: row, presence: false)
            }
        }
    }

    private func isRoot(_ claim: ClaimID) throws -> Bool {
        guard try region[claim.node].has(.listed, claim.feed) else { return false }
        // What a feed listed before it had parts is in one without a parent.
        return try region.graph.recursingFeeds[claim.feed] == nil || parentKeys(of: claim).contains([])
    }

    /// With `recurse`, a part lists rows only while its parent is sent, by a chain that starts at another feed.
    private func supporters(of claim: ClaimID) throws -> Region.Stream<ClaimID> {
        let enclosers = try region.enclosers(of: claim) { $0.isPresent && $0.has(.sent, claim.feed) }
        guard let entity = region.graph.recursingFeeds[claim.feed] else { return enclosers }
        var senders: [ClaimID] = []
        for key in try parentKeys(of: claim) {
            guard let parent = try region.find(entity: entity, key: key), parent.isPresent else { continue }
            for own in parent.claims where own.isSent && !own.flags.contains(.onOwnParent) {
                senders.append(ClaimID(node: parent.id, feed: own.feed))
            }
        }
        return { try senders.popLast() ?? enclosers() }
    }

    private func parentKeys(of claim: ClaimID) throws -> [[Value]] {
        let count = region.graph.recursingFeeds[claim.feed].map { region.shape.entities[$0].keyCount } ?? 0
        return try region.graph.parts.listing(claim).map { part in
            let key = [Value](encoded: try region.graph.parts.key(of: part))
            return key.count < count ? [] : Array(key[..<count])
        }
    }
}
