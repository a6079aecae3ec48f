import SyncdModel

/// The state of a row in words, for problems, errors and `syncd why`.
extension Graph {
    private static let rejectionHint =
        "if the server has it, its record may have been rejected, which `syncd refresh --force` reports"

    func describe(_ node: Node) throws -> String {
        let entity = shape.entities[node.entity]
        if let key = node.key, key.withSlice(\.isAliasKey) {
            let (attribute, value) = decodeAlias(key)
            return "the \(entity.name) with \(entity.definition.attributes[attribute].name) \([value].described)"
        }
        return "\(entity.name) \(try keyValues(of: node).described)"
    }

    func explainHold(_ id: Int) throws -> String {
        let node = try current(id)
        let reason: String =
            switch try lack(of: node) {
            case .field(let name): "it waits for a feed to give its required field \(name)"
            case .row(let end, let target): "its \(end.name) waits for \(try describe(nodes.load(target)))"
            case nil where node.state.contains(.duplicate): "another row has one of its unique values"
            case nil: "another row has taken its required one-to-one, or it needs a row that is held"
            }
        return "\(try describe(node)) is held: \(reason)"
    }

    func explainDenial(_ id: Int) throws -> String {
        let node = try current(id)
        for end in shape.entities[node.entity].ends where end.rule == .deny {
            if let other = try related(to: node, at: end).first {
                return try denial(of: node, at: end, by: other).message
            }
        }
        return "\(try describe(node)) cannot be deleted: that would take along a row that `delete: deny` keeps"
    }

    func denial(of node: Node, at end: End, by other: Int) throws -> Failure {
        Failure(
            .denied,
            "\(try describe(node)) cannot be deleted: its \(end.name) has `delete: deny` and leads to "
                + (try describe(nodes.load(other))),
            hint: "Delete those rows first.")
    }

    func denial(of node: Node, keeping other: Int) throws -> Failure {
        Failure(
            .denied,
            "\(try describe(node)) cannot be deleted while `delete: deny` keeps \(try describe(nodes.load(other)))",
            hint: "Delete the rows that keep it first.")
    }

    /// The lists that the other side has taken outside their `min` and `max`.
    func cardinalityProblems(limit: Int) throws -> [Problem] {
        var problems: [Problem] = []
        for item in linkChanges.bounded.drain() where try problems.count < limit && journal.isVisible(item.node) {
            let end = shape.ends[item.end]
            let node = try nodes.load(item.node)
            let count = try related(to: node, at: end).count
            let broken: String
            if let maximum = end.relationship.maximum, count > maximum {
                broken = "more than its max of \(maximum)"
            } else if let minimum = end.relationship.minimum, count > 0, count < minimum {
                broken = "fewer than its min of \(minimum)"
            } else {
                continue
            }
            problems.append(
                Problem(code: "cardinality", message: "\(try describe(node)) has \(count) \(end.name), \(broken)"))
        }
        return problems
    }

    func explain(entity: Int, key: [Value]) throws -> [String] {
        guard let id = try key.encoded.withSlice({ try find(entity: entity, key: $0) }) else {
            let name = "\(shape.entities[entity].name) \(key.described)"
            return ["\(name) is not in the cache: no feed has stored it within the history", Self.rejectionHint]
        }
        let node = try nodes.load(id)
        let name = try describe(node)
        var lines: [String]
        if node.state.contains(.held) {
            lines = [try explainHold(id)]
        } else if !node.state.isDisjoint(with: [.denied, .spared]) {
            lines = ["\(name) is in the cache, and its deletion is denied", try explainDenial(id)]
        } else if node.isVisible {
            lines = [
                try isSent(node) ? "\(name) is in the cache" : "\(name) is in the cache, though no feed sends it now"
            ]
        } else {
            lines = ["\(name) is not in the cache: \(node.cause?.explanation ?? "no feed has stored it")"]
            if node.cause == nil, node.claims.isEmpty { lines.append(Self.rejectionHint) }
        }
        for claim in node.claims { lines.append(try explain(claim, of: node)) }
        guard !node.isVisible else { return lines }
        for end in shape.entities[entity].incoming {
            guard let link = try links(end).to(id).first(where: { !$0.isNested }) else { continue }
            lines.append("\(try describe(nodes.load(link.source))) refers to it in \(end.name)")
        }
        return lines
    }

    private func explain(_ claim: Claim, of node: Node) throws -> String {
        let feed = "the feed \(try FeedTable(connection).name(of: claim.feed))"
        if claim.isListed { return "\(feed) lists it" }
        guard let encloser = try enclosers(of: ClaimID(node: node.id, feed: claim.feed)).first else {
            return "\(feed) sent it earlier"
        }
        let parent = try describe(nodes.load(encloser.node))
        return claim.isSent
            ? "\(feed) sends it, nested in \(parent)" : "\(feed) has it nested in \(parent), which is held or unsent"
    }
}

extension Cause {
    fileprivate var explanation: String {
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
            switch value {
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
