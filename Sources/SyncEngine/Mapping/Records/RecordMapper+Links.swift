import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// What a record has stated so far for one relationship.
struct LinkTally {
    /// The entries, nulls included, which is the next one's `$index`.
    var entries = 0
    var links = 0
    /// Nested records that were rejected, and that no link can name.
    var keyless = 0
}

extension RecordMapper {
    func readLinks(_ plan: RecordPlan, in frame: Frame) throws {
        for (number, keyPosition, link) in plan.links {
            let before = frame.body.count
            frame.body.beginField(number)
            if let keyPosition {
                let part = frame.keyParts[keyPosition]
                let target = frame.key.slice.part(part.start..<part.end)
                frame.body.appendLink(part.isNested ? .nested : .reference, target: target)
            } else if let link, case let start = frame.body.count, let tally = try appendLinks(link, in: frame),
                link.isToMany || tally.keyless == 0
            {
                try check(tally, of: link, from: start, in: frame)
            } else {
                frame.body.truncate(to: before)
                continue
            }
            frame.body.endLinks()
        }
    }

    /// Appends the links of one relationship to `frame.body`. Nil if the record does not give it.
    func appendLinks(_ link: LinkPlan, in frame: Frame) throws -> LinkTally? {
        guard let item = link.selector.watchedItem(in: frame) else { return nil }
        var tally = LinkTally()
        if item.kind == .null { return tally }
        path.appendSteps(link.selector.plainText.slice)
        frame.child.dictionaryKey = nil
        if !link.selector.hasWildcard {
            try appendList(item, of: link, in: frame, &tally)
        } else if let list = item.container, Selector.spreads(link.selector.steps[link.selector.plainCount], over: list)
        {
            try appendMatches(from: link.selector.plainCount, in: list, of: link, in: frame, &tally)
        } else if link.selector.loose != nil, case .json(let one) = item {
            try appendMatches(from: link.selector.plainCount, in: one, of: link, in: frame, &tally)
        } else {
            throw rejection("bad_value", "the wildcard needs a list, not \(item.kind.noun)", in: frame)
        }
        path.truncate(to: frame.pathLength)
        guard link.isToMany || tally.links + tally.keyless <= 1 else {
            let message = "\(link.relationship.name) is a to-one, but there are \(tally.links + tally.keyless) values"
            throw rejection("cardinality", message, at: link.selector, in: frame)
        }
        return tally
    }

    private func appendMatches(
        from step: Int, in value: JSONValue, of link: LinkPlan, in frame: Frame, _ tally: inout LinkTally
    ) throws {
        guard step < link.selector.steps.count else { return try appendList(.json(value), of: link, in: frame, &tally) }
        let (length, outerKey) = (path.count, frame.child.dictionaryKey)
        if Selector.spreads(link.selector.steps[step], over: value) {
            for index in 0..<value.count {
                if value.kind == .object {
                    frame.child.dictionaryKey = value[index].name
                    path.appendStep(name: value[index].name)
                } else {
                    path.appendStep(element: index)
                }
                try appendMatches(from: step + 1, in: value[index], of: link, in: frame, &tally)
                frame.child.dictionaryKey = outerKey
                path.truncate(to: length)
            }
        } else if let next = link.selector.take(stepAt: step, from: value) {
            if let written = link.selector.path?.steps[step] { path.appendStep(written) }
            try appendMatches(from: step + 1, in: next, of: link, in: frame, &tally)
            path.truncate(to: length)
        }
    }

    /// An array or a split string is a list of entries, and anything else is one.
    private func appendList(_ item: Item, of link: LinkPlan, in frame: Frame, _ tally: inout LinkTally) throws {
        if let list = item.container, list.kind == .array, !isOneRecord(list, of: link) {
            let length = path.count
            for index in 0..<list.count {
                path.appendStep(element: index)
                try appendEntry(.json(list[index]), of: link, in: frame, &tally)
                path.truncate(to: length)
            }
        } else if let splitter = link.splitter, item.container == nil, item.kind != .null {
            guard let whole = item.scalar(scratch: &frame.text) else { throw halfSurrogate(at: nil, in: frame) }
            try splitter.forEachPart(of: whole.text) {
                try appendEntry(.scalar(Scalar(.string, $0)), of: link, in: frame, &tally)
            }
        } else {
            try appendEntry(item, of: link, in: frame, &tally)
        }
    }

    /// With a map of `[0]` and `[1]`, `[7, "x"]` is one record, at a to-one or as the match of a wildcard.
    @inline(__always) private func isOneRecord(_ list: JSONValue, of link: LinkPlan) -> Bool {
        guard !link.isToMany || link.selector.hasWildcard, list.count > 0, let nested = link.nested else {
            return false
        }
        return plans[nested].readsElements && (!link.isToMany || list[0].kind != .array)
    }

    @inline(__always) private func check(_ tally: LinkTally, of link: LinkPlan, from start: Int, in frame: Frame) throws
    {
        if tally.links + tally.keyless == 0 {
            guard link.relationship.isRequired else { return }
            let message = "\(link.relationship.name) is required, but is \(link.isToMany ? "empty" : "null")"
            throw rejection("required", message, at: link.selector, in: frame)
        }
        guard link.isBounded else { return }
        let (minimum, maximum) = (link.relationship.minimum ?? 0, link.relationship.maximum ?? .max)
        if minimum <= 1, tally.links + tally.keyless <= maximum { return }
        let count = distinctLinks(in: frame.body.slice.part(start..<frame.body.count)) + tally.keyless
        guard count < minimum || count > maximum else { return }
        let bound = count < minimum ? "`min` is \(minimum)" : "`max` is \(maximum)"
        throw rejection(
            "cardinality", "\(link.relationship.name) has \(count), but its \(bound)", at: link.selector, in: frame)
    }

    private func distinctLinks(in links: ByteSlice) -> Int {
        var reader = ByteReader(links)
        sortedLinks.truncate(to: 0)
        while let (_, target) = reader.link() { sortedLinks.append(target) }
        sortedLinks.sort(from: 0) { $0.lexicographicallyPrecedes($1) }
        return (0..<sortedLinks.count).count { $0 == 0 || sortedLinks[$0] != sortedLinks[$0 - 1] }
    }
}
