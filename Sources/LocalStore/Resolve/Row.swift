import SyncdModel

/// A node as the layers work on it. Nothing here reaches the tables until `Projection` writes it.
final class Row {
    /// As the tables have it, with the claims in the order of their feeds.
    let stored: Node
    let entity: EntityShape
    /// Whether readers had the row when the transaction began.
    let wasVisible: Bool
    /// `said` and `sent` are the layers' answers so far. `shown` is remembered: what the row keeps if it stays unsent.
    @exclusivity(unchecked) var claims: [Claim]
    @exclusivity(unchecked) var isPresent: Bool
    @exclusivity(unchecked) var state: Node.State
    /// Why it leaves, if it does.
    var cause: Cause?

    // What is remembered of the row. It decides what can be kept, and only shrinks within a transaction.

    @exclusivity(unchecked) var wasPresent: Bool
    /// The items of `unique` whose stored value it no longer has.
    var givenUp: [Int] = []
    /// Its ways back that have ended in this transaction (rule 16).
    var ended: Set<LinkID> = []
    /// It has expired or `syncd delete` names it, so its feeds no longer say anything of it.
    @exclusivity(unchecked) var isForgotten = false

    /// A `deny` rule keeps it, whatever else holds.
    @exclusivity(unchecked) var isPinned = false
    @exclusivity(unchecked) var isJudged = false
    @exclusivity(unchecked) var isQueued = false
    /// What `Region` has read of it.
    @exclusivity(unchecked) var cache = Region.Cache()

    init(_ node: Node, entity: EntityShape, isNew: Bool) {
        var node = node
        if node.claims.count > 1 { node.claims.sort { $0.feed < $1.feed } }
        stored = node
        self.entity = entity
        wasVisible = node.isVisible && !isNew
        claims = node.claims
        isPresent = node.isVisible
        state = node.state
        wasPresent = wasVisible
    }

    var id: Int { stored.id }
    var isSaid: Bool { claims.contains(where: \.isSaid) }
    /// A `for_each` feed's own records keep no parent alive (rule 9).
    var isSent: Bool { claims.contains { $0.isSent && !$0.flags.contains(.onOwnParent) } }
    var shownClaims: [Claim] { claims.filter(shows) }
    /// The last change to any of the claims that count.
    var stamp: Int { shownClaims.lazy.map(\.stamp).max() ?? 0 }

    func claimIndex(_ feed: Int) -> Int? {
        var (low, high) = (0, claims.count)
        while low < high {
            let middle = (low + high) / 2
            if claims[middle].feed == feed { return middle }
            if claims[middle].feed < feed { low = middle + 1 } else { high = middle }
        }
        return nil
    }

    func claim(_ feed: Int) -> Claim? { claimIndex(feed).map { claims[$0] } }

    func has(_ flag: Claim.Flags, _ feed: Int) -> Bool {
        claimIndex(feed).map { claims[$0].flags.contains(flag) } ?? false
    }

    /// Whether the claim's fields count. A row that no feed sends goes on showing what it last showed.
    func shows(_ claim: Claim) -> Bool { isSent ? counts(claim, among: .sent) : wasPresent && claim.isShown }

    func shows(_ link: Link, at end: End) -> Bool {
        guard !link.flags.contains(.superseded), let claim = claim(link.feed), shows(claim) else { return false }
        return claim.isSent || !hasEnded(link, at: end)
    }

    func hasEnded(_ link: Link, at end: End) -> Bool {
        link.flags.contains(.ended) || !ended.isEmpty && ended.contains(LinkID(link, at: end))
    }

    /// Whether the claim has the flag, and did not come older than another that has it (rule 8).
    func counts(_ claim: Claim, among flag: Claim.Flags) -> Bool {
        guard claim.flags.contains(flag) else { return false }
        return !claim.flags.contains(.stale)
            || !claims.contains { $0.flags.contains(flag) && entity.isOlder(claim, than: $0) }
    }

    /// Of the row's statements for one to-one, that of the claim which wins (rule 8).
    func winner(among links: [Link]) -> Link? {
        guard links.count > 1 else { return links.first }
        let best = entity.winner(among: links.compactMap { claim($0.feed) })
        return links.first { $0.feed == best?.feed }
    }
}

/// One of a row's statements, wherever a reference `by` a value points.
struct LinkID: Hashable {
    let end: Int
    let feed: Int
    let name: Int

    init(_ link: Link, at end: End) { (self.end, feed, name) = (end.id, link.feed, link.alias ?? link.target) }
}
