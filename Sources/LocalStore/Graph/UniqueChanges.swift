import SyncdBytes
import SyncdModel

/// The rows whose `unique` values have been written in this transaction.
struct UniqueChanges {
    private(set) var rows: [(id: Int, entity: Int)] = []
    /// What each row held when the transaction began, if it was there.
    private(set) var formerValues: [Int: [Value]] = [:]
    /// How many of `rows` the references `by` a unique value have followed.
    var followed = 0
    /// Values, as the nodes that stand for them, whose row may have changed.
    var aliases = Worklist<Int>()
    /// Rows that references were pointed at while another row had the same value.
    var chosenOverRivals: [Int] = []
    /// Rows that were denied, which may be all that let them stay with a value that is taken.
    var denied: Set<Int> = []
    /// The held rows by entity and alias key, once that has been asked for.
    var held: [Int: [[UInt8]: [Int]]]?

    var hasAliasWork: Bool { followed < rows.count || !aliases.isEmpty }

    mutating func note(_ id: Int, entity: Int, former: [Value]?) {
        rows.append((id, entity))
        if let former, formerValues[id] == nil { formerValues[id] = former }
    }
}

extension ByteSlice {
    /// Starts the key of a node that stands for a unique value. The attribute's index and the value follow.
    static let aliasMark: UInt8 = 0xff

    var isAliasKey: Bool { first == Self.aliasMark }
}

func aliasKey(attribute: Int, value: Value) -> [UInt8] {
    var buffer = ByteBuffer()
    buffer.append(ByteSlice.aliasMark)
    buffer.appendCount(attribute)
    buffer.appendValue(value)
    return buffer.slice.array
}

func decodeAlias(_ key: [UInt8]) -> (attribute: Int, value: Value) {
    key.withSlice { bytes in
        var reader = ByteReader(bytes)
        _ = reader.byte()
        return (reader.count(), Value(reader.value()))
    }
}

extension Graph {
    /// A row that has a `unique` value which belongs to another.
    struct Conflict {
        let node: Int
        let message: String
        /// Those of the contested attributes that could be null.
        let optionalAttributes: Set<Int>
        /// It loses only because another loser goes back to its former value.
        let isConsequence: Bool
    }

    /// Points each reference `by` a unique value at the row that has that value now.
    func resolveAliases() throws {
        var hasAliases: [Int: Bool] = [:]
        for (id, entity) in uniqueChanges.rows[uniqueChanges.followed...] {
            let any = try hasAliases[entity] ?? nodes.hasAbsent(entity: entity, from: [ByteSlice.aliasMark])
            hasAliases[entity] = any
            if any, try journal.isVisible(id) { try queueAliases(of: id, entity: shape.entities[entity]) }
        }
        uniqueChanges.followed = uniqueChanges.rows.count
        var moves: [(end: End, link: Link, target: Int)] = []
        for alias in uniqueChanges.aliases.drain() {
            let node = try nodes.load(alias)
            let entity = shape.entities[node.entity]
            let (attribute, value) = decodeAlias(node.key ?? [])
            let holder = try holder(of: value, in: entity.columns(of: .attribute(attribute)), entity: entity)
            // A held row with the value may be waiting for just such a reference.
            if holder == nil, entity.ends.contains(where: \.isRequired) { pending.arrivals.add(alias) }
            for end in entity.incoming {
                for link in try links(end).through(alias: alias) where link.target != holder ?? alias {
                    if try holder != nil || journal.isVisible(link.target) {
                        moves.append((end, link, holder ?? alias))
                    }
                }
            }
        }
        // Two rows may have swapped values, so all the old links go before a new one is written.
        for move in moves { try remove(move.link, at: move.end) }
        for var move in moves {
            move.link.target = move.target
            try add(move.link, at: move.end)
            try review(move.link.source)
        }
    }

    /// No index has the values of held rows, so all are read, once in a transaction.
    func heldRows(of entity: Int, withAlias key: [UInt8]) throws -> [Int] {
        if uniqueChanges.held == nil {
            var held: [Int: [[UInt8]: [Int]]] = [:]
            for id in try nodes.waiting(.held) {
                try checkCancellation()
                let node = try nodes.load(id)
                for key in try aliasKeys(of: keyAndAttributes(of: node), entity: shape.entities[node.entity]) {
                    held[node.entity, default: [:]][key, default: []].append(id)
                }
            }
            uniqueChanges.held = held
        }
        return uniqueChanges.held?[entity]?[key] ?? []
    }

    /// A value stays with the row that had it, and otherwise goes to the first that asked.
    /// A row that loses will go back to its former values, so whoever has taken those loses too.
    func findConflicts() throws -> [Conflict] {
        let written = Set(uniqueChanges.rows.map(\.id))
        var conflicts: [Conflict] = []
        var losers: Set<Int> = []
        var reverting: [(id: Int, entity: EntityShape)] = []
        func lose(_ id: Int, to keeper: Int, _ columns: [Int], _ values: [Value], _ entity: EntityShape) throws {
            guard id != keeper, losers.insert(id).inserted else { return }
            let names = columns.map { entity.columns[$0].name }.joined(separator: ", ")
            let message = "\(names) \(values.described) must be unique, and \(try describe(nodes.load(keeper))) has it"
            let optional = entity.attributes.enumerated().filter { offset, attribute in
                columns.contains(entity.keyCount + offset) && !entity.definition.attributes[attribute].isRequired
            }
            conflicts.append(
                Conflict(
                    node: id, message: message, optionalAttributes: Set(optional.map(\.element)),
                    isConsequence: losers.contains(keeper)))
            reverting.append((id, entity))
        }
        for (id, index) in uniqueChanges.rows where try journal.isVisible(id) && !losers.contains(id) {
            let entity = shape.entities[index]
            let row = try rows(index).load(id)
            for columns in entity.unique {
                let values = columns.map { row[$0] }
                let holders = values.contains(.null) ? [] : try rows(index).find(values, in: columns)
                func rank(_ id: Int) throws -> Int {
                    let former = uniqueChanges.formerValues[id].map { former in columns.map { former[$0] } }
                    if !written.contains(id) || former == values || former == nil && !journal.isNew(id) {
                        return uniqueChanges.denied.contains(id) ? 0 : -1
                    }
                    return try nodes.load(id).claims.filter(\.isShown).map(\.stamp).max() ?? 0
                }
                guard holders.count > 1,
                    let keeper = try holders.filter({ !losers.contains($0) }).min(by: { try rank($0) < rank($1) })
                else { continue }
                for holder in holders { try lose(holder, to: keeper, columns, values, entity) }
            }
        }
        while let (id, entity) = reverting.popLast() {
            guard let former = uniqueChanges.formerValues[id] else { continue }
            for columns in entity.unique {
                let values = columns.map { former[$0] }
                for holder in values.contains(.null) ? [] : try rows(entity.index).find(values, in: columns) {
                    try lose(holder, to: id, columns, values, entity)
                }
            }
        }
        return conflicts
    }

    private func aliasKeys(of row: [Value], entity: EntityShape) -> [[UInt8]] {
        entity.unique.compactMap { columns in
            guard columns.count == 1, case .attribute(let attribute) = entity.columns[columns[0]].field else {
                return nil
            }
            return aliasKey(attribute: attribute, value: row[columns[0]])
        }
    }

    private func queueAliases(of id: Int, entity: EntityShape) throws {
        for key in aliasKeys(of: try rows(entity.index).load(id), entity: entity) {
            if let alias = try key.withSlice({ try find(entity: entity.index, key: $0) }) {
                uniqueChanges.aliases.add(alias)
            }
        }
        for end in entity.incoming { uniqueChanges.aliases.add(contentsOf: try links(end).to(id).compactMap(\.alias)) }
    }

    /// Of two rows with the value, the one that has just taken it is chosen, since the other may be about to go.
    private func holder(of value: Value, in columns: [Int], entity: EntityShape) throws -> Int? {
        let holders = try rows(entity.index).find([value], in: columns)
        guard holders.count > 1 else { return holders.first }
        let allowed = try holders.filter {
            try !duplicates.contains($0) && !shunned.contains(keyHash(of: nodes.load($0)))
        }
        let chosen = allowed.first { id in
            journal.isNew(id) || uniqueChanges.formerValues[id].map { $0[columns[0]] != value } == true
        }
        if let chosen { uniqueChanges.chosenOverRivals.append(chosen) }
        return chosen ?? allowed.first
    }
}
