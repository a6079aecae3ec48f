import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

extension RecordMapper {
    /// Fills `frame.key`. Records nested in the key go to the spool on the way.
    func readKey(_ plan: RecordPlan, in frame: Frame, via link: LinkPlan?) throws {
        frame.key.removeAll()
        frame.keyParts.truncate(to: 0)
        for position in plan.key.indices {
            let start = frame.key.count
            var isNested = false
            if position == link?.wayBack, let parent = frame.parent {
                frame.key.append(parent.key.slice)
            } else if let link, position == link.scalarPosition, standsForKey(frame, part: plan.key[position]) {
                try appendScalarAsKey(via: link, in: frame)
            } else {
                switch plan.key[position] {
                case .attribute(let attribute): try appendKeyValue(of: attribute, in: frame)
                case .link(let link): isNested = try appendKeyLink(link, in: frame)
                case .unmapped(let name): throw rejection("missing_key", "the map does not fill \(name)", in: frame)
                }
            }
            frame.keyParts.append(Frame.KeyPart(start: start, end: frame.key.count, isNested: isNested))
        }
    }

    /// A nested scalar is its own key, unless the map finds that elsewhere.
    @inline(__always) private func standsForKey(_ frame: Frame, part: @autoclosure () -> RecordPlan.KeyPart) -> Bool {
        guard case .scalar? = frame.item else { return false }
        switch part() {
        case .attribute(let attribute): return attribute.selector.item(in: frame) == nil
        case .link(let link): return link.selector.item(in: frame) == nil
        case .unmapped: return true
        }
    }

    private func appendScalarAsKey(via link: LinkPlan, in frame: Frame) throws {
        guard link.by == nil, let converter = link.reference, let item = frame.item,
            case let value = try convert(item, with: converter, at: nil, in: frame), value != .null
        else { throw rejection("missing_key", "this value gives no key", in: frame) }
        frame.key.appendValue(value)
    }

    @inline(__always) private func appendKeyValue(of attribute: AttributePlan, in frame: Frame) throws {
        switch try value(of: attribute, in: frame) {
        case .null?: throw missingKey(attribute.name, at: attribute.selector, in: frame)
        case let value?: frame.key.appendValue(value)
        case nil:
            let fallback = attribute.converter.attribute.defaultValue
            guard fallback != .null else { throw missingKey(attribute.name, at: attribute.selector, in: frame) }
            frame.key.appendValue(fallback)
        }
    }

    /// Gives whether the link leads to a nested record.
    private func appendKeyLink(_ link: LinkPlan, in frame: Frame) throws -> Bool {
        frame.body.removeAll()
        let tally = try appendLinks(link, in: frame)
        if tally?.keyless ?? 0 > 0, let lastRejection { throw Rejection(problem: lastRejection) }
        var reader = ByteReader(frame.body.slice)
        guard let (kind, target) = reader.link() else {
            throw missingKey(link.relationship.name, at: link.selector, in: frame)
        }
        if kind == .unique {
            frame.key.appendStandIn(for: target, entity: link.targetName, columns: link.targetKeyCount)
        } else {
            frame.key.append(target)
        }
        return kind == .nested
    }

    @inline(never) private func missingKey(_ name: String, at selector: Selector, in frame: Frame) -> Rejection {
        guard !isReportFull, selector.item(in: frame) == nil, let path = selector.path else {
            return rejection("missing_key", "the key \(name) is null", at: selector, in: frame)
        }
        var message = "the key \(name) is missing: there is no `\(path.shown)`"
        if case .json(let record)? = selector.start(in: frame) {
            message += " in \(record.raw.jsonExcerpt(limit: 120))"
            if self.path.isEmpty, let list = record.firstListOfObjects {
                message += ". If the records are in `\(list.shown)`, set `records` to that"
                return rejection("missing_key", message, at: selector, in: frame)
            }
        }
        if let nearest = selector.nearest { message += ". The nearest member is `\(nearest.shown)`" }
        return rejection("missing_key", message, at: selector, in: frame)
    }
}
