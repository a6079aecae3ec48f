import SyncdLocalStore
import SyncdModel
import SyncdSQLite

/// Takes a real store through a history, and checks it after each step and at the end.
final class Replay {
    private struct Mismatch: Error, CustomStringConvertible { let description: String }

    private let history: History
    private let subject: Subject
    private var ledger: Ledger
    private var contents: Contents = [:]
    private var timeline = Timeline()
    /// The checks at the end take steps of their own, which the history does not show.
    private var latestStep: Step?

    private var design: Design { subject.design }

    init(_ history: History) throws {
        self.history = history
        subject = try Subject(history.design)
        ledger = Ledger(history.design)
    }

    func complaint() -> String? {
        do {
            for step in history.steps {
                switch step {
                case .refresh(let step): try refresh(step)
                case .delete(let entity, let ids): try delete(entity, ids: ids)
                case .migrate(let design): try migrate(to: design)
                }
            }
            try checkAgainstColdLoad()
            let misremembered = try timeline.differences(in: subject)
            try check(misremembered.isEmpty, "\(misremembered)")
            try checkThatNothingLeaks()
            return nil
        } catch {
            return "\(error), after \(latestStep?.description ?? "no step")"
        }
    }

    /// Gives whether it stored every record.
    @discardableResult
    private func refresh(_ step: Refresh) throws -> Bool {
        let (version, before, lists) = (try subject.version(), contents, try subject.lists(of: step.feed))
        try check(ledger.lists(of: step.feed) == lists, "f\(step.feed) asks for \(lists)")
        var step = step
        step.records = lists.flatMap { list in step.records.filter { $0.list == list } }
        latestStep = .refresh(step)
        var next = ledger
        let expected = next.refresh(step, lists: lists)
        // One that is cancelled may still succeed, if it has nothing to write.
        guard let result = try attempt(step, lists: lists, mayFail: step.fails || expected == nil) else { return false }
        try check(expected != nil, "it succeeds though every record is to be rejected")
        let earlier = ledger.cache
        ledger = next
        try checkTransaction(since: version, counts: result.entities)
        let standing = [result.held, result.denied]
        try check(standing == ledger.standing(of: step.feed), "\(standing) are reported held and denied")
        try check((result.rejected > 0) == (expected?.rejected != []), "\(result.rejected) are reported rejected")
        if design.theme == .version { try checkVersions(after: step, before: before, earlier: earlier) }

        // A rejected record may get in the second time, if its rival has since turned out to be held.
        guard result.rejected + result.cleared == 0 else { return false }
        (step.fails, step.isConditional) = (false, step.isConditional && before == contents)
        let again = try attempt(step, lists: lists, mayFail: false)
        if design.theme.hasVersions { _ = ledger.refresh(step, lists: lists) }
        let differences = try subject.contents().differences(from: contents)
        try check(
            again?.entities.isEmpty != false && differences.isEmpty, "the same records change something: \(differences)"
        )
        return true
    }

    /// Nil if it fails for a reason that the history gave it.
    private func attempt(_ step: Refresh, lists: [Int], mayFail: Bool) throws -> MergeResult? {
        do {
            return try subject.refresh(step, lists: lists)
        } catch let failure as Failure where mayFail && [.cancelled, .rejected].contains(failure.code) {
            try check(subject.contents() == contents, "a failed refresh changed the cache")
            return nil
        }
    }

    private func delete(_ entity: Int, ids: Set<Int>) throws {
        latestStep = .delete(entity: entity, ids: ids)
        let version = try subject.version()
        let counts = try subject.delete(entity, ids: ids)
        let keys = Set(ids.map { Key(entity: entity, id: $0) }).intersection(contents.keys)
        let isAllowed = ledger.delete(keys)
        try check(isAllowed == (counts != nil), "the store \(isAllowed ? "denies" : "allows") the delete")
        try checkTransaction(since: version, counts: counts ?? [:])
        try check(counts == nil || keys.isDisjoint(with: contents.keys), "a deleted row is still there")
    }

    private func migrate(to design: Design) throws {
        latestStep = .migrate(design)
        ledger.adopt(design, fetchesAnew: try subject.migrate(to: design))
        for key in contents.keys {
            let added = design.model.entities[key.entity].relationships.dropFirst(contents[key]?.links.count ?? 0)
            contents[key]?.links += added.map { _ in [] }
        }
        let differences = try subject.contents().differences(from: contents)
        try check(differences.isEmpty, "after the migration, \(differences)")
    }

    /// What holds after every transaction.
    private func checkTransaction(since version: Version, counts: [String: Counts]) throws {
        let before = contents
        contents = try subject.contents()
        try timeline.note(contents, of: subject)
        let differences = contents.differences(from: Contents(ledger.cache))
        try check(differences.isEmpty, "\(differences)")
        try check(contents.sidesAgree(in: design.model), "the two sides of a link differ")
        try check(contents.hasRequiredLinks(in: design.model) || subject.hasDenied(), "a required link is missing")
        try check(!subject.reader.cached("PRAGMA foreign_key_check").nextRow(), "a foreign key dangles")
        for (index, entity) in design.model.entities.enumerated() {
            let counts = counts[entity.name] ?? Counts()
            let old = Set(before.keys.filter { $0.entity == index })
            let new = Set(contents.keys.filter { $0.entity == index })
            let edited = old.intersection(new).count { before[$0]?.attributes != contents[$0]?.attributes }
            try check(
                counts.inserted == new.subtracting(old).count && counts.deleted == old.subtracting(new).count
                    && counts.updated >= edited,
                "\(entity.name) has the wrong \(counts)")
            let taken = new.compactMap { contents[$0]?.attributes[Slot.unique]?.number }
            try check(
                Set(taken).count == taken.count || subject.hasDenied(),
                "two rows of \(entity.name) have one unique value")
        }
        let heard = try subject.changes(since: version)
        let misled = Set(before.keys).union(contents.keys).union(heard.keys).filter { key in
            heard[key].map { $0 != (contents[key] != nil) } ?? (before[key] != contents[key])
        }
        try check(misled.isEmpty, "followers are wrong about \(misled.sorted())")
    }

    /// Rule 8, for the rows that the refresh lists.
    private func checkVersions(after step: Refresh, before: Contents, earlier: Cache) throws {
        let buried = step.records.filter { $0.kind == .tombstone }.map(\.key)
        for record in step.records where record.kind == .record && !buried.contains(record.key) {
            guard let row = contents[record.key], let stated = record.attributes[Slot.version]?.number else { continue }
            let stored = row.attributes[Slot.version]?.number ?? 0
            try check(stored >= stated, "\(record.key) is at version \(stored), behind its record")
            // A row that has stayed unsent gives way to any record.
            guard design.isTame, let old = before[record.key], old.attributes[Slot.version]?.number ?? 0 > stated else {
                continue
            }
            // So does one whose newer record is no longer sent, as when the row that it was nested in has gone.
            let senders = ledger.cache.sent(record.key).map(\.feed)
            guard earlier.sent(record.key).allSatisfy({ senders.contains($0.feed) }) else { continue }
            try check(stored > stated, "\(record.key) went back to the version of an older record")
        }
    }

    /// The guarantee. The parents of a `for_each` can depend on its own past records, so it is left out.
    private func checkAgainstColdLoad() throws {
        let world = history.world
        guard design.isTame, design.model == world.design.model, design.feeds.allSatisfy({ $0.parent == nil }),
            world.hasSoundUniqueValues
        else { return }
        let latest = design.feeds.indices.map { Refresh(feed: $0, records: world.records(of: $0)) }
        // A value that one feed has yet to give up is refused to another.
        guard try latest.map(refresh).allSatisfy(\.self) else { return }
        let cold = try Subject(design)
        var dice = world.dice
        for step in latest.shuffled(using: &dice) { try cold.refresh(step) }
        let differences = contents.differences(from: try cold.contents())
        try check(differences.isEmpty, "\(differences) as in a cold load of \(latest.map(Step.refresh))")
    }

    private func checkThatNothingLeaks() throws {
        for feed in design.feeds.indices { try refresh(Refresh(feed: feed, records: [])) }
        try check(!design.isTame || contents.isEmpty, "\(contents.keys.sorted()) outlast their feeds")
        for entity in Set(contents.keys.map(\.entity)).sorted() { try delete(entity, ids: Set(World.ids)) }
        guard contents.isEmpty else { return }
        try subject.refresh(Refresh(feed: 0, records: []), now: 1 << 60)
        let tables = try subject.bookkeeping()
        try check(tables.isEmpty, "\(tables) are not empty once all is forgotten")
        try check(subject.store.feedRecords().allSatisfy { $0.rows == 0 }, "an empty feed counts rows")
    }

    private func check(_ holds: Bool, _ complaint: @autoclosure () -> String) throws {
        if !holds { throw Mismatch(description: complaint()) }
    }
}
