import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

extension RecordMapper {
    /// One entry of a relationship is a nested record, a reference, or null (rule 11).
    func appendEntry(_ item: Item, of link: LinkPlan, in frame: Frame, _ tally: inout LinkTally) throws {
        let item = link.hasOwnMap ? item : link.selector.loose?.ownText(of: item) ?? item
        let child = frame.child
        child.index = tally.entries
        tally.entries += 1
        if item.container != nil {
            guard let nested = link.nested, item.kind == .object || link.hasOwnMap || plans[nested].readsElements else {
                throw rejection("bad_value", "\(item.kind.noun) is neither a record nor a reference", in: frame)
            }
            child.item = item
            return try appendRecord(plans[nested], sends: link.nestsObjects, of: link, in: frame, &tally)
        }
        guard case .text(let text) = try convert(item, with: link.words, at: nil, in: frame) else { return }
        let scalar = Item.scalar(Scalar(item.kind, text))
        if link.skipsEmpty, text.trimmed.isEmpty { return }
        if let nested = link.nested, link.nestsScalars || link.hasOwnMap && link.by == nil {
            child.item = scalar
            return try appendRecord(plans[nested], sends: link.nestsScalars, of: link, in: frame, &tally)
        }
        guard let converter = link.reference else {
            let message = "one value cannot name a row of \(link.relationship.name), whose key has several parts"
            throw rejection("bad_value", message, in: frame)
        }
        appendReference(try convert(scalar, with: converter, at: nil, in: frame), of: link, in: frame, &tally)
    }

    private func appendReference(_ value: ValueView, of link: LinkPlan, in frame: Frame, _ tally: inout LinkTally) {
        if case .null = value { return }
        output.removeAll()
        if let by = link.by { output.appendCount(by) }
        let wayBack = link.by == nil ? link.wayBack : nil
        if wayBack == 0 { output.append(frame.key.slice) }
        output.appendValue(value)
        if wayBack == 1 { output.append(frame.key.slice) }
        frame.body.appendLink(link.by == nil ? .reference : .unique, target: output.slice)
        tally.links += 1
    }

    /// Maps `frame.child`. One that this does not send is only linked to.
    private func appendRecord(
        _ plan: RecordPlan, sends: Bool, of link: LinkPlan, in frame: Frame, _ tally: inout LinkTally
    ) throws {
        let child = frame.child
        try checkProgress(at: child)
        var kind = LinkKind.reference
        if sends {
            switch try map(plan, in: child, via: link) {
            case .stored, .rejected: kind = .nested
            // As a reference it is what the link becomes when a stored row expires.
            case .expired: break
            case .expiredWithoutKey: return
            case .rejectedWithoutKey:
                tally.keyless += 1
                return
            }
        } else if let by = link.by, let attribute = plan.attributes.first(where: { $0.number == by }),
            let value = try value(of: attribute, in: child), value != .null
        {
            let copy = Value(value)
            return copy.withView { appendReference($0, of: link, in: frame, &tally) }
        } else {
            try readKeyAlone(plan, in: child, via: link)
        }
        frame.body.appendLink(kind, target: child.key.slice)
        tally.links += 1
    }
}
