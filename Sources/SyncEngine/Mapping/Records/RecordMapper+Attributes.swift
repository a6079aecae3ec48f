import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

extension RecordMapper {
    func readAttributes(_ plan: RecordPlan, in frame: Frame) throws {
        var hasCleared = false
        for attribute in plan.uncountedAttributes {
            try attribute._withUnsafeGuaranteedRef { try read($0, of: plan, in: frame, hasCleared: &hasCleared) }
        }
        if hasCleared { spool.cleared += 1 }
    }

    @inline(__always)
    private func read(_ attribute: AttributePlan, of plan: RecordPlan, in frame: Frame, hasCleared: inout Bool) throws {
        var value: ValueView
        do {
            guard let found = try self.value(of: attribute, in: frame) else { return }
            value = found
        } catch let rejection as Rejection where clearsBadValues && !attribute.isRequired {
            report(rejection, of: plan, key: frame.key.slice)
            (value, hasCleared) = (.null, true)
        }
        if case .null = value, attribute.isRequired {
            throw rejection("required", "\(attribute.name) is required, but is null", at: attribute.selector, in: frame)
        }
        frame.body.beginField(attribute.number)
        frame.body.appendValue(value)
    }

    /// Nil if the record does not give it. Text is valid until the next value is read.
    @inline(__always) func value(of attribute: AttributePlan, in frame: Frame) throws -> ValueView? {
        guard let item = attribute.selector.watchedItem(in: frame) else { return nil }
        guard attribute.selector.hasWildcard || attribute.isJSON else {
            return try convert(item, with: attribute.converter, at: attribute.selector, in: frame)
        }
        return try composedValue(of: attribute, below: item, in: frame)
    }

    @inline(__always)
    func convert(_ item: Item, with converter: ValueConverter, at selector: Selector?, in frame: Frame) throws
        -> ValueView
    {
        guard let scalar = item.scalar(scratch: &frame.text) else { throw halfSurrogate(at: selector, in: frame) }
        do {
            return try converter.convert(scalar)
        } catch {
            throw badValue(error, in: scalar, converter: converter, at: selector, in: frame)
        }
    }

    @inline(never) private func badValue(
        _ fault: ConversionFault, in scalar: Scalar, converter: ValueConverter, at selector: Selector?, in frame: Frame
    ) -> Rejection {
        rejection("bad_value", converter.explain(fault, in: scalar).description, at: selector, in: frame)
    }

    @inline(never) func halfSurrogate(at selector: Selector?, in frame: Frame) -> Rejection {
        rejection("bad_value", "a string has half a surrogate pair", at: selector, in: frame)
    }

    /// For `json`, and for a path with a wildcard, whose matches make an array.
    private func composedValue(of attribute: AttributePlan, below item: Item, in frame: Frame) throws -> ValueView? {
        let selector = attribute.selector
        if item.kind == .null { return .null }
        if selector.hasWildcard, item.container == nil, selector.loose == nil { return nil }
        guard attribute.isJSON else {
            var (only, count): (Item?, Int) = (nil, 0)
            selector.forEachMatch(below: item) { (only, count) = ($0, count + 1) }
            guard count <= 1 else {
                let message = "the path matches \(count) values, but \(attribute.name) holds one"
                throw rejection("bad_value", message, at: selector, in: frame)
            }
            return try only.map { try convert($0, with: attribute.converter, at: selector, in: frame) }
        }
        output.removeAll()
        if selector.hasWildcard || attribute.splitter != nil && item.container == nil {
            output.append(UInt8(ascii: "["))
            try selector.forEachMatch(below: item) { try appendElements(for: $0, of: attribute, in: frame) }
            if output.count > 1 { output.truncate(to: output.count - 1) }
            output.append(UInt8(ascii: "]"))
        } else if let container = item.container {
            try appendCanonical(container, at: selector, in: frame)
        } else {
            return try convert(item, with: attribute.converter, at: selector, in: frame)
        }
        return .text(output.slice)
    }

    /// Each element is followed by a comma.
    private func appendElements(for item: Item, of attribute: AttributePlan, in frame: Frame) throws {
        if let container = item.container {
            try appendCanonical(container, at: attribute.selector, in: frame)
        } else if let splitter = attribute.splitter, item.kind != .null {
            guard let whole = item.scalar(scratch: &frame.text) else {
                throw halfSurrogate(at: attribute.selector, in: frame)
            }
            return splitter.forEachPart(of: whole.text) {
                output.appendJSONString($0)
                output.append(UInt8(ascii: ","))
            }
        } else if case .text(let text) = try convert(item, with: attribute.converter, at: attribute.selector, in: frame)
        {
            output.append(text)
        } else {
            output.append("null")
        }
        output.append(UInt8(ascii: ","))
    }

    private func appendCanonical(_ value: JSONValue, at selector: Selector, in frame: Frame) throws {
        do {
            try canonical.append(value.raw, to: &output)
        } catch {
            // The scanner has passed this text once, so nothing else can be wrong with it.
            throw halfSurrogate(at: selector, in: frame)
        }
    }
}
