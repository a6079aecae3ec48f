import SyncdModel

/// Tells the journal of the rows whose links read differently because another row comes, goes or changes its to-one.
struct LinkLog {
    let region: Region
    let relations: Relations

    private var graph: Graph { region.graph }

    func noteEntering(_ row: Row) throws {
        for end in row.entity.ends where end.isPairwise || end.inverseIsBounded {
            for link in try region.links(from: row, at: end) where row.shows(link, at: end) {
                graph.noteBounds(of: link, at: end)
                if end.isPairwise { try graph.journal.noteRelinked(link.target) }
            }
        }
        for end in row.entity.incoming where end.isPairwise {
            for link in try region.links(to: row, at: end) {
                let source = try region[link.source]
                if source.isPresent, source.shows(link, at: end) {
                    try graph.noteUpdated(source.id, entity: end.entity)
                }
            }
        }
    }

    func noteLeaving(_ row: Row) throws {
        guard row.wasVisible else { return }
        for end in row.entity.ends {
            if !end.isToMany { try note(find(end, of: row, in: region.storedColumns(of: row))) }
            guard end.isPairwise || end.inverseIsBounded else { continue }
            for link in try region.storedLinks(from: row, at: end) where !link.isHidden {
                graph.noteBounds(of: link, at: end)
                if end.isPairwise, graph.didShow(link, at: end) != false { try note(region[link.target]) }
            }
        }
        for end in row.entity.incoming where end.isPairwise {
            for link in try region.storedLinks(to: row, at: end) where !link.isHidden {
                guard try region[link.source].isPresent, graph.didShow(link, at: end) != false else { continue }
                try graph.noteUpdated(link.source, entity: end.entity)
            }
        }
    }

    /// `before` is nil for a row that readers did not have.
    func noteToOnes(of row: Row, before: [Value]?, after: [Value]) throws {
        for end in row.entity.ends where !end.isToMany {
            let columns = row.entity.columns(of: .relationship(end.index))
            guard let before, columns.allSatisfy({ before[$0] == after[$0] }) else {
                try note(relations.partner(of: row, at: end))
                if let before { try note(find(end, of: row, in: before)) }
                continue
            }
            // Under `no_action` the key stays while its row comes and goes.
            if end.keepsDeletedKey, let target = try find(end, of: row, in: after),
                target.isPresent != target.wasVisible
            {
                try note(row)
            }
        }
    }

    private func note(_ row: Row?) throws {
        if let row, row.isPresent { try graph.journal.noteRelinked(row.id) }
    }

    /// The row that the to-one's columns name. That is mostly the one that the row states, which has been read.
    private func find(_ end: End, of row: Row, in columns: [Value]) throws -> Row? {
        let key = row.entity.columns(of: .relationship(end.index)).map { columns[$0] }
        if let stated = try region.storedLinks(from: row, at: end).first, stated.alias == nil,
            case let target = try region[stated.target], try region.key(of: target) == key
        {
            return target
        }
        return try region.find(entity: end.target, key: key)
    }
}
