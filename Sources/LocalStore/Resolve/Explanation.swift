import SyncdModel

/// The state of a row in words, for problems, errors and `syncd why`.
struct Explanation {
    private static let rejectionHint =
        "if the server has it, its record may have been rejected, which `syncd refresh --force` reports"

    let region: Region

    init(_ region: Region) { self.region = region }

    func describe(_ row: Row) throws -> String {
        let entity = row.entity
        if let key = row.stored.key, key.first == aliasMark {
            let (attribute, value) = decodeAlias(key)
            return "the \(entity.name) with \(entity.definition.attributes[attribute].name) \([value].described)"
        }
        return "\(entity.name) \(try region.key(of: row).described)"
    }

    /// `limit` is the most rows to look at on the way to the cause.
    func hold(of row: Row, limit: Int = .max) throws -> String {
        "\(try describe(row)) is held: \(try Obstacles(region: region).chain(from: row, limit: limit))"
    }

    /// Finds the `deny` that keeps the row, through the rows that its going would take along.
    func denial(of row: Row, limit: Int = .max) throws -> String {
        let relations = Relations(region)
        var reached = Worklist<Int>()
        reached.add(row.id)
        var index = 0
        while index < min(reached.items.count, limit) {
            let kept = try region[reached.items[index]]
            index += 1
            for end in kept.entity.ends where end.rule == .deny {
                guard let other = try relations.related(to: kept, at: end).first else { continue }
                if kept === row { return try denial(of: row, at: end, by: other).message }
                return "\(try describe(row)) cannot be deleted: that would take along \(try describe(kept)), whose "
                    + "\(end.name) has `delete: deny` and leads to \(try describe(other))"
            }
            var along: [Row] = []
            for end in kept.entity.ends where end.rule == .cascade { along += try relations.related(to: kept, at: end) }
            for end in kept.entity.incoming where end.needsTarget { along += try relations.sources(of: kept, at: end) }
            reached.add(contentsOf: along.filter { !$0.state.isDisjoint(with: [.denied, .spared]) }.map(\.id))
        }
        return "\(try describe(row)) cannot be deleted: that would take along a row that `delete: deny` keeps"
    }

    func denial(of row: Row, at end: End, by other: Row) throws -> Failure {
        Failure(
            .denied,
            "\(try describe(row)) cannot be deleted: its \(end.name) has `delete: deny` and leads to "
                + (try describe(other)),
            hint: "Delete those rows first.")
    }

    func denial(of row: Row, keeping other: Row) throws -> Failure {
        Failure(
            .denied, "\(try describe(row)) cannot be deleted while `delete: deny` keeps \(try describe(other))",
            hint: "Delete the rows that keep it first.")
    }

    func lines(entity: Int, key: [Value]) throws -> [String] {
        guard let row = try region.find(entity: entity, key: key) else {
            let name = "\(region.shape.entities[entity].name) \(key.described)"
            return ["\(name) is not in the cache: no feed has stored it within the history", Self.rejectionHint]
        }
        let name = try describe(row)
        var lines: [String]
        if row.state.contains(.held) {
            lines = [try hold(of: row)]
        } else if !row.state.isDisjoint(with: [.denied, .spared]) {
            lines = ["\(name) is in the cache, and its deletion is denied", try denial(of: row)]
        } else if row.isPresent {
            lines = [row.isSent ? "\(name) is in the cache" : "\(name) is in the cache, though no feed sends it now"]
        } else if row.claims.contains(where: { !$0.isListed }) {
            lines = ["\(name) is not in the cache: \(try Obstacles(region: region).chain(from: row, limit: .max))"]
        } else {
            lines = ["\(name) is not in the cache: \(row.stored.cause?.explanation ?? "no feed has stored it")"]
            if row.stored.cause == nil, row.claims.isEmpty { lines.append(Self.rejectionHint) }
        }
        for claim in row.claims { lines.append(try line(for: claim, of: row)) }
        guard !row.isPresent else { return lines }
        for end in row.entity.incoming {
            guard let link = try region.stream(to: row, at: [end], where: { link, _ in !link.isNested })() else {
                continue
            }
            lines.append("\(try describe(region[link.source])) refers to it in \(end.name)")
        }
        return lines
    }

    private func line(for claim: Claim, of row: Row) throws -> String {
        let feed = "the feed \(try FeedTable(region.graph.connection).name(of: claim.feed))"
        if claim.isListed { return "\(feed) lists it" }
        let next = try region.enclosers(of: ClaimID(node: row.id, feed: claim.feed)) {
            !claim.isSent || $0.isPresent && $0.has(.sent, claim.feed)
        }
        guard let encloser = try next() else { return "\(feed) sent it earlier" }
        let parent = try describe(region[encloser.node])
        return claim.isSent
            ? "\(feed) sends it, nested in \(parent)" : "\(feed) has it nested in \(parent), which is held or unsent"
    }
}

extension Cause {
    var explanation: String {
        switch self {
        case .unlisted: "it was deleted when its feed stopped listing it"
        case .cascade: "it was deleted by a cascade"
        case .orphan: "it was deleted when the last record that enclosed it stopped doing so"
        case .held: "it was deleted when a field or a row that it needs went"
        case .expired: "it expired"
        case .deleted: "it was removed by `syncd delete`"
        }
    }
}

extension [Value] {
    private static let quoteLimit = 200

    /// For a message.
    var described: String {
        let parts = map { value in
            switch value.standIn.map({ decodeAlias($0.alias).value }) ?? value {
            case .null: "null"
            case .integer(let number): "\(number)"
            case .real(let number): "\(number)"
            case .text(let bytes):
                "\"\(String(decoding: bytes.prefix(Self.quoteLimit), as: UTF8.self))"
                    + (bytes.count > Self.quoteLimit ? "…\"" : "\"")
            }
        }
        return parts.count == 1 ? parts[0] : "(\(parts.joined(separator: ", ")))"
    }
}
