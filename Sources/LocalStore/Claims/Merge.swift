import SyncdBytes
import SyncdModel

/// One try at applying a spool: it replaces the feed's claims and links by what the spool says.
final class Merge {
    /// The try found records to reject, and has to be undone and made again without them.
    struct Restart: Error {
        var rejections: Rejections
    }

    /// The shrink guard refused, and should remember since when.
    struct Shrunk: Error {
        let failure: Failure
        let since: Int64
    }

    /// A feed smaller than this may shrink at will (rule 3).
    private static let guardedSize = 100

    let graph: Graph
    let shape: Shape
    let spool: Spool
    let feed: FeedTable.Row
    let policy: FeedPolicy
    let parentEntity: Int?
    let intake: Intake
    let composer: Composer
    /// Nil unless the feed has keys that go `by` a value.
    let standIns: StandIns?
    /// The stamp of the first staged entry. The others follow in order.
    let firstStamp: Int
    var rejections: Rejections
    var problems: [Problem] = []
    /// Whether any claim has changed or gone.
    var hasChanges = false
    /// Whether a record was not stored only because another feed has a newer `version`.
    var hasSetAside = false
    /// The stored parts that the spool speaks for, once that has been asked. The others go on listing what they did.
    var knownSpokenParts: Set<Int>?
    /// The stored parts that the feed no longer has.
    var formerParts: [Int] = []
    /// Claims that have taken back a required relationship, which the other side may yet state.
    var takenBack: [(node: Int, key: KeyHash, end: End)] = []

    init(_ spool: Spool, feed: FeedTable.Row, policy: FeedPolicy, graph: Graph, rejections: Rejections) throws {
        var rejections = rejections
        let standIns = policy.hasKeysByValue ? StandIns(graph) : nil
        if !rejections.isEmpty { try rejections.locate(in: spool, graph: graph, standIns: standIns) }
        self.standIns = standIns
        self.graph = graph
        self.spool = spool
        self.feed = feed
        self.policy = policy
        self.rejections = rejections
        shape = graph.shape
        parentEntity = policy.parentEntity
        intake = try Intake(spool, feed: feed, policy: policy, graph: graph, rejections: rejections, standIns: standIns)
        composer = Composer(spool, intake: intake, shape: graph.shape)
        firstStamp = graph.state.nextStamp
    }

    /// Writes the claims and links. It gives the indexes that were dropped for speed, to be made again once this
    /// object, which is large, has been released.
    func applyRecords(force: Bool) throws -> [Definition] {
        try checkRejections()
        let known = rejections.reasons.count
        let dropped = try (FreshRows(self).insert() + updateClaims()).withoutRepeats()
        try rejectTakenBack()
        if rejections.reasons.count > known { throw Restart(rejections: rejections) }
        if hasChanges { graph.state.nextStamp += intake.staged.count }
        let unlisted = try updateListings()
        if !force { try checkShrinkage(losing: unlisted) }
        for id in unlisted { try graph.unlist(id, feed: feed.id) }
        try dropFormerParts()
        hasChanges = hasChanges || !unlisted.isEmpty
        return dropped
    }

    func makeLink(_ stated: StatedLink, from source: Int, at end: End, position: Int, stamp: Int) throws -> Link {
        var link = Link(
            source: source, target: 0, feed: feed.id, flags: stated.flags, position: end.isOrdered ? position : 0,
            since: end.isContestable ? stamp : nil)
        guard stated.isByUnique else {
            link.target = try node(for: stated.target, entity: end.target)
            return link
        }
        let key = [aliasMark] + stated.target.array
        let alias = try key.withSlice { try node(for: $0, entity: end.target) }
        link.alias = alias
        link.target = (end.isKey ? standIns?.target(ofAlias: key, entity: end.target) : nil) ?? alias
        return link
    }

    /// Made if the store has never heard of the key.
    func node(for key: ByteSlice, entity: Int) throws -> Int {
        let index = try intake.table.index(of: graph.keyHash(key, entity: entity))
        let found = try intake.node(of: index, entity: entity, key: key)
        guard found == 0 else { return found }
        let id = try graph.makeAbsentNode(entity: entity, key: key)
        try intake.table.entries.update(at: index) { $0.slot.node = id }
        return id
    }

    private func checkRejections() throws(Failure) {
        guard let first = rejections.problems.first else { return }
        let example = "\(first.path ?? "a record"): \(first.message)"
        if policy.onReject == .fail {
            throw Failure(.rejected, "a record was rejected, and `on_reject` is `fail`: \(example)")
        }
        // The parts that were not due still have the records that were accepted before.
        guard intake.acceptedAtTop == 0, spool.keptParts.isEmpty else { return }
        throw Failure(.rejected, "every record was rejected, such as \(example)")
    }

    private func checkShrinkage(losing lost: [Int]) throws {
        let after = feed.listed + graph.listedChanges[feed.id, default: 0] - lost.count
        func isTooFew(against before: Int) -> Bool {
            before >= Self.guardedSize && Double(before - after) > Double(before) * policy.maxShrink
        }
        guard isTooFew(against: feed.listed) else { return }
        // Rows that have expired would have gone whatever the server said.
        let expired = try graph.expiredRows().count { try graph.nodes.load($0).claim(feed.id)?.isListed == true }
        // And those that went with their parent are gone already.
        let gone = formerParts.isEmpty ? 0 : try lost.count { try !graph.journal.isVisible($0) }
        guard isTooFew(against: feed.listed - expired - gone) else { return }
        let since = min(feed.smallSince ?? graph.now, graph.now)
        if let wait = policy.shrinkWait, graph.now - since >= wait.microseconds { return }
        let failure = Failure(
            .shrinkGuard, "the feed listed \(feed.listed) rows and now lists \(after), which is past `max_shrink`",
            hint: "If that is right, run `syncd refresh --force \(feed.name)`"
                + (policy.shrinkWait == nil ? "." : ", or wait until it has stayed so small for `shrink_wait`."))
        throw Shrunk(failure: failure, since: since)
    }
}
