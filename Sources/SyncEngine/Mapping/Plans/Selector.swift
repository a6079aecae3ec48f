import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// A scanned value, or a scalar that is not in the text as it stands: `$key`, `$index` or a part of a split string.
enum Item {
    case json(JSONValue)
    case scalar(Scalar)

    var kind: JSONKind {
        switch self {
        case .json(let value): value.kind
        case .scalar(let scalar): scalar.kind
        }
    }

    @inline(__always) var container: JSONValue? {
        if case .json(let value) = self, value.isContainer { value } else { nil }
    }

    /// Its text may lie in `scratch`. Nil for a string with half a surrogate pair.
    @inline(__always) func scalar(scratch: inout ByteBuffer) -> Scalar? {
        switch self {
        case .scalar(let scalar): return scalar
        case .json(let value):
            guard value.kind == .string else { return Scalar(value.kind, value.raw) }
            return value.string.decoded(scratch: &scratch).map { Scalar(.string, $0) }
        }
    }

    func saysNo(scratch: inout ByteBuffer) -> Bool { container == nil && scalar(scratch: &scratch)?.saysNo == true }
}

extension JSONValue {
    /// Whether it is a string with this text, or a number or boolean that is written so.
    func isSpelled(_ text: [UInt8], scratch: inout ByteBuffer) -> Bool {
        guard !isContainer, kind != .null else { return false }
        return Item.json(self).scalar(scratch: &scratch)?.text.elementsEqual(text) == true
    }
}

/// The member names that a feed reads in its records, each with a number.
struct Symbols {
    private var numbers: [[UInt8]: Int32] = [:]
    private(set) var names: [[UInt8]] = []
    private var needsEveryMember = false

    mutating func number(of name: [UInt8]) -> Int32 {
        if let known = numbers[name] { return known }
        numbers[name] = Int32(names.count)
        names.append(name)
        return Int32(names.count - 1)
    }

    /// `position` is that of the step in its path.
    mutating func step(for step: Path.Step, at position: Int) -> Selector.Step {
        switch step {
        case .member(let name): return .member(number(of: name))
        case .match(let member, _): return .match(member: number(of: member), position: Int16(clamping: position))
        case .element(let index): return .element(Int32(clamping: index))
        case .everyElement: return .everyElement
        case .everyMember:
            needsEveryMember = true
            return .everyMember
        }
    }

    var table: NameTable { NameTable(names, keepsOthers: needsEveryMember) }
}

/// A path or a constant, made ready to be read in record after record.
final class Selector {
    enum Step: BitwiseCopyable {
        case member(Int32)
        case element(Int32)
        /// The text to match is in the path's step at `position`.
        case match(member: Int32, position: Int16)
        case everyElement, everyMember
    }

    private enum Origin { case record, ancestor(Int), key, index, window(TimeWindow.Edge), constant }

    /// Nil for a constant.
    let path: Path?
    let hasWildcard: Bool
    let steps: PlainArray<Step>
    /// The steps before the first wildcard.
    let plainCount: Int
    /// Those steps and the root as text, to follow a record's path.
    let plainText: ByteBuffer
    private let origin: Origin
    private var constant: (text: [UInt8], document: JSONDocument)?
    @exclusivity(unchecked) private var constantValue: JSONValue?
    @exclusivity(unchecked) private var inAncestor: (depth: Int, generation: Int, item: Item?)?
    @exclusivity(unchecked) var hasMatched = false
    @exclusivity(unchecked) var misses = 0
    @exclusivity(unchecked) var countsMisses = true
    /// A member that a record had in its place.
    var nearest: Path?
    /// The members that a record had where the path stopped.
    var neighbours: [Path] = []
    /// Set where the documents are such trees.
    @exclusivity(unchecked) var loose: LooseTree?
    var expectation = LooseTree.Expectation.text

    init(_ source: FieldMap.Source, symbols: inout Symbols) {
        var steps = PlainArray<Step>()
        var text = ByteBuffer()
        switch source {
        case .constant(let literal):
            (path, origin, plainCount, hasWildcard) = (nil, .constant, 0, false)
            constant = (literal.bytes, JSONDocument())
        case .path(let path):
            for (position, step) in path.steps.enumerated() { steps.append(symbols.step(for: step, at: position)) }
            let plain = Path(root: path.root, steps: Array(path.steps.prefix { !$0.isWildcard }))
            (self.path, plainCount, hasWildcard) = (path, plain.steps.count, path.hasWildcard)
            origin =
                switch path.root {
                case .current, .last: .record
                case .parent(let levels): .ancestor(levels)
                case .key: .key
                case .index: .index
                case .window(let edge): .window(edge)
                }
            switch origin {
            case .key, .index, .window: break
            default: if plain != Path() { text.append(plain.description) }
            }
        }
        self.steps = steps
        plainText = text
    }

    /// A constant can be scanned only once all names are known.
    func prepare(names: NameTable) {
        constantValue = constant.flatMap { text, document in text.withSlice { try? document.read($0, keeping: names) } }
    }

    /// What stands at the end of the steps before the first wildcard.
    @inline(__always) func item(in frame: Frame) -> Item? {
        guard case .record = origin, case .json(let value)? = frame.item else { return distantItem(in: frame) }
        return follow(from: value)
    }

    /// The record that the path starts at.
    func start(in frame: Frame) -> Item? {
        switch origin {
        case .record: frame.item
        case .ancestor(let levels): frame.ancestor(levels)?.item
        case .key: frame.keyItem()
        case .index: frame.indexItem()
        case .window(let edge): frame.windowItem(edge)
        case .constant: constantValue.map(Item.json)
        }
    }

    private func distantItem(in frame: Frame) -> Item? {
        let start = start(in: frame)
        guard case .json(let value)? = start else {
            return plainCount == 0 || loose?.readsOnlyText(self) == true ? start : nil
        }
        guard case .ancestor(let levels) = origin, let ancestor = frame.ancestor(levels) else {
            return follow(from: value)
        }
        // Otherwise each member of a large dictionary would search all of it again.
        if let known = inAncestor, (known.depth, known.generation) == (ancestor.depth, ancestor.generation) {
            return known.item
        }
        inAncestor = (ancestor.depth, ancestor.generation, follow(from: value))
        return inAncestor?.item
    }

    /// A null on the way stands for all below it, so `owner: null` clears `owner.name`.
    @inline(__always) private func follow(from start: JSONValue) -> Item? {
        if let loose { return loose.follow(self, from: start) }
        var value = start
        for index in 0..<plainCount {
            guard let next = take(steps[index], from: value) else {
                return value.kind == .null ? .json(value) : nil
            }
            value = next
        }
        return .json(value)
    }

    @inline(__always) func take(_ step: Step, from value: JSONValue) -> JSONValue? {
        switch step {
        case .member(let symbol): value.member(symbol)
        case .element(let index): value.kind == .array && index < value.count ? value[Int(index)] : nil
        case .match(let member, let position): firstElement(of: value, matching: member, at: Int(position))
        case .everyElement, .everyMember: nil
        }
    }

    @inline(never) private func firstElement(of list: JSONValue, matching member: Int32, at position: Int) -> JSONValue?
    {
        guard list.kind == .array, case .match(_, let text)? = path?.steps[position] else { return nil }
        var scratch = ByteBuffer()
        for index in 0..<list.count where list[index].member(member)?.isSpelled(text, scratch: &scratch) == true {
            return list[index]
        }
        return nil
    }

    @inline(__always) func take(stepAt index: Int, from value: JSONValue) -> JSONValue? {
        take(steps[index], from: value) ?? loose?.take(stepAt: index, of: self, from: value)
    }

    /// Whether a wildcard goes through a value. Some servers write an empty dictionary as `[]`, so `*` takes both.
    static func spreads(_ step: Step, over value: JSONValue) -> Bool {
        switch step {
        case .everyMember: value.isContainer
        case .everyElement: value.kind == .array
        case .member, .element, .match: false
        }
    }

    /// Gives each match to `body`. `item` is what `item(in:)` found.
    func forEachMatch(below item: Item, _ body: (Item) throws -> Void) rethrows {
        guard hasWildcard, case .json(let value) = item else { return try body(item) }
        try forEachMatch(from: plainCount, in: value, body)
    }

    private func forEachMatch(from step: Int, in value: JSONValue, _ body: (Item) throws -> Void) rethrows {
        guard step < steps.count else { return try body(.json(loose?.settle(value, as: expectation) ?? value)) }
        if Self.spreads(steps[step], over: value) {
            for index in 0..<value.count { try forEachMatch(from: step + 1, in: value[index], body) }
        } else if let next = take(stepAt: step, from: value) {
            try forEachMatch(from: step + 1, in: next, body)
        }
    }
}
