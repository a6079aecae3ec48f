import SyncdModel
import SyncdSQLite

/// What a transaction has done to the rows in the cache, net of what it undid. Rows go by their nodes.
struct Difference {
    struct Rows {
        /// How many rows entered, fresh and returned.
        var insertedCount = 0
        /// Those that entered, but for the fresh ones.
        var returned: [Int] = []
        /// Those that count as updated. Where a link shows differently, one of its ends entered, left or is among these.
        var updated: [Int] = []
        /// The far ends of changed links.
        var relinked: [Int] = []
        var deleted: [(node: Int, key: [UInt8])] = []
    }

    /// Every row in the cache from this node on has entered it.
    let firstFreshNode: Int
    /// For each of the entities that were asked about and have changed.
    var entities: [Int: Rows] = [:]
}

extension Graph {
    /// Call this once the tables are as they will be committed.
    func difference(of wanted: Set<Int>) throws -> Difference {
        var difference = Difference(firstFreshNode: firstFreshNode)
        for entity in wanted where journal.counts[entity].inserted > 0 {
            difference.entities[entity] = Difference.Rows(insertedCount: journal.counts[entity].inserted)
        }
        let logged = try connection.cached(
            "SELECT id, entity, key FROM _nodes INDEXED BY _nodes_by_change WHERE changed = ? AND id < ?"
        ).with(journal.version, firstFreshNode)
        while try logged.nextRow() {
            guard let entity = catalog.entityIndexes[logged.int(1)], wanted.contains(entity) else { continue }
            let id = logged.int(0)
            if !logged.isNull(2) {
                difference.entities[entity, default: .init()].deleted.append((id, logged.bytes(2).array))
            } else if journal.isNew(id) {
                difference.entities[entity, default: .init()].returned.append(id)
            } else if journal.isUpdated(id) {
                difference.entities[entity, default: .init()].updated.append(id)
            } else {
                difference.entities[entity, default: .init()].relinked.append(id)
            }
        }
        return difference
    }
}
