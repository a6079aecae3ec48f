import SyncdBytes
import SyncdHashing
import SyncdLocalStore

/// The records of an incremental pass that `where` has left out. A full pass would not list them, so their rows go.
final class Dropouts {
    private var leftOut: [(entity: Int, key: [UInt8])] = []
    /// As in a full pass, a key stays if `where` keeps any record that has it.
    private var kept: Set<UInt64> = []

    var isEmpty: Bool { leftOut.isEmpty }

    func noteKept(_ entity: Int, key: ByteSlice) { kept.insert(Digest.of(key, seed: UInt64(entity))) }

    func noteLeftOut(_ entity: Int, key: ByteSlice) { leftOut.append((entity, key.array)) }

    /// Ends the pass with a tombstone for each.
    func write(to spool: Spool) throws {
        spool.isInSideList = false
        for (entity, key) in leftOut {
            try key.withSlice { key in
                guard kept.insert(Digest.of(key, seed: UInt64(entity))).inserted else { return }
                try spool.append(.tombstone, entity: entity, depth: 0, key: key, body: .empty, path: .empty)
            }
        }
    }
}
