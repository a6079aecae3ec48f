import Bytes

/// Checks one JSON value and notes where its wanted parts lie. It can stop where the text runs out and go on later.
struct Scanner: ~Copyable {
    enum Outcome { case done, needsMore, failed(JSONFault) }

    private enum Expectation { case item, firstItem, separator }

    /// Where scanning goes on, where the value ended, or where the fault is.
    var position = 0
    private var expectation = Expectation.item
    private var depthLimit = 0
    /// Values are noted while fewer containers than this are open.
    private var notedDepth = 0
    /// For each open container, twice the index in `pending` of its first child, plus 1 for an object.
    private var open = PlainArray<Int>()
    /// The nodes whose containers are still open.
    private var pending = PlainArray<JSONNode>()
    private var finished = PlainArray<JSONNode>()
    private var decodedName = ByteBuffer()

    /// Starts on a value that lies inside `depth` containers.
    mutating func begin(depth: Int, notesValues: Bool) {
        position = 0
        expectation = .item
        depthLimit = JSONLimits.depth - depth
        notedDepth = notesValues ? .max : 0
        open.truncate(to: 0)
        pending.truncate(to: 0)
        finished.truncate(to: 0)
    }

    /// The value that a scan with `notesValues` has just finished.
    mutating func root(in text: UnsafeRawPointer) -> JSONValue {
        finished.append(pending[0])
        return JSONValue(text: text, nodes: finished.unsafeStart, index: finished.count - 1)
    }

    /// `Tokens.padding` zeros must follow the `count` bytes of the text.
    mutating func scan(_ text: UnsafeRawPointer, count: Int, isAll: Bool, names: NameTable.Lookup) -> Outcome {
        let tokens = Tokens(text: text)
        var here = position
        var resume = here
        var expectation = self.expectation
        var notedDepth = self.notedDepth
        var depth = open.count
        var isInObject = depth > 0 && open[depth - 1] & 1 == 1
        let fault: JSONFault
        scanning: while true {
            if expectation != .separator {
                resume = here
                var byte = tokens.skipSpace(&here)
                if expectation == .item || byte != (isInObject ? UInt8(ascii: "}") : UInt8(ascii: "]")) {
                    var node = JSONNode()
                    var isNoted = depth < notedDepth
                    if isInObject {
                        if let found = Self.scanName(tokens, &here, first: byte, into: &node) {
                            fault = found
                            break scanning
                        }
                        if isNoted {
                            node.symbol = symbol(of: node, in: text, names: names)
                            isNoted = node.symbol != NameTable.unknown || names.keepsOthers
                        }
                        byte = tokens.skipSpace(&here)
                    }
                    node.start = UInt32(truncatingIfNeeded: here)
                    if byte | 0x20 == UInt8(ascii: "{") {
                        guard depth < depthLimit else {
                            position = here
                            return .failed(.tooDeep)
                        }
                        isInObject = byte == UInt8(ascii: "{")
                        node.kind = isInObject ? .object : .array
                        depth &+= 1
                        if isNoted { pending.append(node) } else { notedDepth = min(notedDepth, depth) }
                        open.append(pending.count &* 2 &+ (isInObject ? 1 : 0))
                        here &+= 1
                        expectation = .firstItem
                        continue
                    }
                    if let found = Self.scanScalar(tokens, &here, first: byte, end: isAll ? -1 : count, into: &node) {
                        fault = found
                        break scanning
                    }
                    node.end = UInt32(truncatingIfNeeded: here)
                    if isNoted { pending.append(node) }
                }
            }
            while true {
                guard depth > 0 else {
                    position = here
                    return .done
                }
                resume = here
                let byte = tokens.skipSpace(&here)
                if byte == UInt8(ascii: ",") { break }
                guard byte == (isInObject ? UInt8(ascii: "}") : UInt8(ascii: "]")) else {
                    expectation = .separator
                    fault = isInObject ? .expectedMemberEnd : .expectedElementEnd
                    break scanning
                }
                here &+= 1
                if depth < notedDepth {
                    finishContainer(firstChild: open[depth &- 1] &>> 1, end: here)
                } else if depth == notedDepth {
                    notedDepth = .max
                }
                depth &-= 1
                open.truncate(to: depth)
                isInObject = depth > 0 && open[depth &- 1] & 1 == 1
            }
            here &+= 1
            expectation = .item
        }
        // A fault this near the end may be only a token that is cut in two.
        guard !isAll, here + Self.longestCutToken > count else {
            position = here
            return .failed(fault)
        }
        (position, self.expectation, self.notedDepth) = (resume, expectation, notedDepth)
        return .needsMore
    }

    /// An escape such as `\u00e9`.
    private static var longestCutToken: Int { 6 }

    /// Passes a name and its colon.
    @inline(__always)
    private static func scanName(_ tokens: Tokens, _ here: inout Int, first: UInt8, into node: inout JSONNode)
        -> JSONFault?
    {
        guard first == UInt8(ascii: "\"") else { return .expectedName }
        node.nameStart = UInt32(truncatingIfNeeded: here &+ 1)
        if let fault = tokens.skipString(&here, hasEscapes: &node.nameHasEscapes) { return fault }
        node.nameEnd = UInt32(truncatingIfNeeded: here &- 1)
        guard tokens.skipSpace(&here) == UInt8(ascii: ":") else { return .expectedColon }
        here &+= 1
        return nil
    }

    /// A number that reaches `end` may have more digits to come.
    @inline(__always)
    private static func scanScalar(
        _ tokens: Tokens, _ here: inout Int, first: UInt8, end: Int, into node: inout JSONNode
    ) -> JSONFault? {
        if first == UInt8(ascii: "\"") {
            node.kind = .string
            return tokens.skipString(&here, hasEscapes: &node.hasEscapes)
        }
        if tokens.isDigit(first) || first == UInt8(ascii: "-") {
            node.kind = .number
            return tokens.skipNumber(&here) && here != end ? nil : .badNumber
        }
        guard let kind = tokens.skipWord(&here) else { return .expectedValue }
        node.kind = kind
        return nil
    }

    @inline(__always)
    private mutating func symbol(of node: JSONNode, in text: UnsafeRawPointer, names: NameTable.Lookup) -> Int32 {
        let (start, length) = (text + Int(node.nameStart), Int(node.nameEnd &- node.nameStart))
        if _fastPath(!node.nameHasEscapes) { return names.symbol(ofPadded: start, length: length) }
        return symbol(ofEscaped: ByteSlice(unsafe: start, count: length), names: names)
    }

    @inline(never) private mutating func symbol(ofEscaped name: ByteSlice, names: NameTable.Lookup) -> Int32 {
        decodedName.removeAll()
        guard JSONString(written: name, hasEscapes: true).decode(into: &decodedName) else { return NameTable.unknown }
        decodedName.pad(withZeros: 8)
        return names.symbol(ofPadded: decodedName.unsafeStart, length: decodedName.count)
    }

    @inline(__always) private mutating func finishContainer(firstChild: Int, end: Int) {
        pending[firstChild &- 1].end = UInt32(truncatingIfNeeded: end)
        pending[firstChild &- 1].firstChild = UInt32(truncatingIfNeeded: finished.count)
        pending[firstChild &- 1].childCount = UInt32(truncatingIfNeeded: pending.count &- firstChild)
        pending.move(from: firstChild, to: &finished)
    }
}
