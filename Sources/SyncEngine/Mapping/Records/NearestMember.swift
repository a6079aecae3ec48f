import SyncdBytes
import SyncdJSONStream
import SyncdModel

extension Selector {
    /// Records larger than this are not searched for the member that a path may have meant.
    private static var searchLimit: Int { 1 << 20 }

    /// `item(in:)`, and notes for the warnings whether the path has ever matched.
    @inline(__always) func watchedItem(in frame: Frame) -> Item? {
        let item = item(in: frame)
        if !hasMatched { watch(item, in: frame) }
        return item
    }

    @inline(never) private func watch(_ item: Item?, in frame: Frame) {
        if let item, loose?.isNone(item) != true {
            // A null on the way to the member, or an empty list, shows neither that it exists nor that it does not.
            if item.kind == .null {
                hasMatched = reachesItsEnd(in: frame)
                return
            }
            forEachMatch(below: item) { _ in hasMatched = true }
            if hasMatched || item.container?.count == 0 { return }
        }
        guard countsMisses else { return }
        let start = start(in: frame)
        if case .scalar? = start { return }
        misses += 1
        // A few records are enough to look at, and each look scans its record again.
        guard nearest == nil, misses <= 1024, misses.nonzeroBitCount == 1, let path, let record = start?.container,
            record.raw.count <= Self.searchLimit, let tree = try? JSONLiteral(parsing: record.raw)
        else { return }
        nearest = tree.nearestSteps(to: path.steps[...]).map { Path(root: path.root, steps: $0) }
        if neighbours.isEmpty {
            neighbours = tree.members(along: path.steps[...]).map { Path(root: path.root, steps: $0) }
        }
    }

    private func reachesItsEnd(in frame: Frame) -> Bool {
        guard case .json(let start)? = start(in: frame) else { return false }
        return (0..<plainCount).reduce(start) { value, step in value.flatMap { take(steps[step], from: $0) } }
            != nil
    }
}

extension JSONLiteral {
    /// Steps that lead somewhere, and that `wanted` may be a slip for: a name is misspelled, or lies at another level.
    fileprivate func nearestSteps(to wanted: ArraySlice<Path.Step>) -> [Path.Step]? {
        if let respelled = respelling(wanted), !respelled.elementsEqual(wanted) { return respelled }
        guard case .member(let name)? = wanted.last else { return nil }
        var level: [(steps: [Path.Step], value: JSONLiteral)] = [([], self)]
        for _ in 0..<4 {
            level = level.flatMap { steps, value -> [(steps: [Path.Step], value: JSONLiteral)] in
                guard case .object(let members) = value else { return [] }
                return members.map { (steps + [.member(Array($0.name.utf8))], $0.value) }
            }
            if let found = level.first(where: { $0.steps.last == .member(name) }) { return found.steps }
        }
        return nil
    }

    /// The steps to the first members of the last object that `steps` reach.
    fileprivate func members(along steps: ArraySlice<Path.Step>) -> [[Path.Step]] {
        guard case .object(let members) = self else { return [] }
        if case .member(let name)? = steps.first,
            let inner = self[String(decoding: name, as: UTF8.self)]?.members(along: steps.dropFirst()), !inner.isEmpty
        {
            return inner.map { [.member(name)] + $0 }
        }
        return members.prefix(100).map { [.member(Array($0.name.utf8))] }
    }

    private func respelling(_ steps: ArraySlice<Path.Step>) -> [Path.Step]? {
        guard var step = steps.first else { return [] }
        var next: JSONLiteral?
        switch (step, self) {
        case (.member(let bytes), .object(let members)):
            let written = String(decoding: bytes, as: UTF8.self)
            let names = members.prefix(1000).map(\.name)
            guard let name = self[written] != nil ? written : nearestName(to: written, among: names) else { return nil }
            (step, next) = (.member(Array(name.utf8)), self[name])
        case (.element(let index), .array(let elements)): next = elements.dropFirst(index).first
        case (.everyElement, .array(let elements)), (.everyMember, .array(let elements)): next = elements.first
        case (.match, _): next = value(at: [step])
        case (.everyMember, .object(let members)): next = members.first?.value
        default: break
        }
        return next?.respelling(steps.dropFirst()).map { [step] + $0 }
    }
}

extension JSONValue {
    /// The first member that is an array of objects, whether or not the reader kept it.
    var firstListOfObjects: Path? {
        let cursor = JSONCursor(ArraySource(raw.array))
        func find() throws -> Path? {
            guard try cursor.peek() == .object else { return nil }
            try cursor.enter()
            while let name = try cursor.nextMember()?.text {
                if try cursor.peek() == .array {
                    let place = cursor.place
                    try cursor.enter()
                    if try cursor.nextElement(), try cursor.peek() == .object { return Path(member: name) }
                    cursor.seek(to: place)
                }
                try cursor.skip()
            }
            return nil
        }
        return try? find()
    }
}

extension JSONKind {
    var noun: String {
        switch self {
        case .null: "null"
        case .boolean: "a boolean"
        case .number: "a number"
        case .string: "a string"
        case .array: "an array"
        case .object: "an object"
        }
    }
}

extension ByteSlice {
    /// For messages: the start of some JSON, on one line.
    func jsonExcerpt(limit: Int) -> String {
        let words = prefix(limit * 8).split(whereSeparator: { $0 <= 0x20 }).map(Array.init)
        let line = Array(words.joined(separator: [0x20]))
        let text = line.withSlice { $0.excerpt(limit: limit) }
        return count > limit * 8 && line.count <= limit ? text + "…" : text
    }
}
