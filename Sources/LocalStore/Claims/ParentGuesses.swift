import SyncdBytes

/// The parent that lists each fresh child of a one-to-many, so that the child is written once, with its columns.
final class ParentGuesses {
    private let merge: Merge
    /// A reader of its own, as the child's record is still being read.
    private let composer: Composer
    private var fresh = 0..<0
    /// By the id of the child's to-one, then by the child's place in `fresh`: the parent's entry plus one, or 0.
    private var parents: [[UInt32]] = []

    init(_ merge: Merge) {
        self.merge = merge
        composer = Composer(merge.spool, intake: merge.intake, shape: merge.shape)
    }

    func gather(fresh: Range<Int>, counts: [Int]) throws {
        let shape = merge.shape
        self.fresh = fresh
        parents = Array(repeating: [], count: shape.ends.count)
        let lists = shape.entities.map { $0.ends.filter { $0.isToMany && $0.isContestable && counts[$0.target] > 0 } }
        guard lists.contains(where: { !$0.isEmpty }) else { return }
        for position in merge.intake.staged.indices {
            let index = Int(try merge.intake.staged[position])
            let entity = shape.entities[try composer.firstRecord(of: index).entity]
            guard !lists[entity.index].isEmpty else { continue }
            var reader = ByteReader(try composer.record(of: index).body)
            while !reader.isAtEnd {
                let field = reader.nextField()
                var links = ByteReader(reader.skipField(isAttribute: field < entity.attributeCount))
                guard let end = lists[entity.index].first(where: { $0.field == field }) else { continue }
                while let link = links.statedLink() { try note(link, from: index, at: end) }
            }
        }
    }

    /// Valid until the next call.
    func parentKey(of child: Int, at end: End) throws -> ByteSlice? {
        guard !parents[end.id].isEmpty else { return nil }
        let index = Int(parents[end.id][child - fresh.lowerBound]) - 1
        return index < 0 ? nil : try composer.firstRecord(of: index).key
    }

    private func note(_ link: StatedLink, from parent: Int, at end: End) throws {
        guard link.kind != StatedLink.superseded, !link.isByUnique, let inverse = merge.shape.inverse(of: end),
            let index = try merge.intake.table.existingIndex(of: merge.graph.keyHash(link.target, entity: end.target))
        else { return }
        let child = try merge.intake.table.entries[index].slot.node
        guard fresh.contains(child) else { return }
        if parents[inverse.id].isEmpty { parents[inverse.id] = Array(repeating: 0, count: fresh.count) }
        let earlier = parents[inverse.id][child - fresh.lowerBound]
        parents[inverse.id][child - fresh.lowerBound] = UInt32(parent + 1)
        // The guess may be wrong where two parents name the child, or where a stored parent's record may not count.
        guard try earlier != 0 || !merge.intake.table.entries[parent].flags.contains(.fresh) else { return }
        merge.graph.changes.relinked.add(child)
    }
}
