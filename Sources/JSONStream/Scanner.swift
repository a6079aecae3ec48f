import SyncdBytes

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
                    // A node is put together only once it is wanted: in memory, its parts would stall each copy.
                    var name = JSONNode.Name()
                    var isNoted = depth < notedDepth
                    if isInObject {
                        if let found = Self.scanName(tokens, &here, first: byte, into: &name) {
                            fault = found
                            break scanning
                        }
                        if isNoted {
                            name.symbol = symbol(of: name, in: text, names: names)
                            isNoted = name.symbol != NameTable.unknown || names.keepsOthers
                        }
                        byte = tokens.skipSpace(&here)
                    }
                    let start = here
                    var kind = JSONKind.number
                    var hasEscapes = false
                    if byte == UInt8(ascii: "\"") {
                        kind = .string
                        if let found = tokens.skipString(&here, hasEscapes: &hasEscapes) {
                            fault = found
                            break scanning
                        }
                    } else if byte <= UInt8(ascii: "9"), byte >= UInt8(ascii: "0") || byte == UInt8(ascii: "-") {
                        // A number that reaches the end of the text may have more digits to come.
                        guard tokens.skipNumber(&here), here != count || isAll else {
                            fault = .badNumber
                            break scanning
                        }
                    } else if byte | 0x20 == UInt8(ascii: "{") {
                        guard depth < depthLimit else {
                            position = here
                            return .failed(.tooDeep)
                        }
                        isInObject = byte == UInt8(ascii: "{")
                        depth &+= 1
                        if isNoted {
                            pending.append(JSONNode(isInObject ? .object : .array, name: name, start: start, end: 0))
                        } else {
                            notedDepth = min(notedDepth, depth)
                        }
                        open.append(pending.count &* 2 &+ (isInObject ? 1 : 0))
                        here &+= 1
                        expectation = .firstItem
                        continue
                    } else if let word = tokens.skipWord(&here) {
                        kind = word
                    } else {
                        fault = .expectedValue
                        break scanning
                    }
                    if isNoted {
                        pending.append(JSONNode(kind, hasEscapes: hasEscapes, name: name, start: start, end: here))
                    }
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
    private static func scanName(_ tokens: Tokens, _ here: inout Int, first: UInt8, into name: inout JSONNode.Name)
        -> JSONFault?
    {
        guard first == UInt8(ascii: "\"") else { return .expectedName }
        name.start = UInt32(truncatingIfNeeded: here &+ 1)
        if let fault = tokens.skipString(&here, hasEscapes: &name.hasEscapes) { return fault }
        name.end = UInt32(truncatingIfNeeded: here &- 1)
        guard tokens.skipSpace(&here) == UInt8(ascii: ":") else { return .expectedColon }
        here &+= 1
        return nil
    }

    @inline(__always)
    private mutating func symbol(of name: JSONNode.Name, in text: UnsafeRawPointer, names: NameTable.Lookup) -> Int32 {
        let (start, length) = (text + Int(name.start), Int(name.end &- name.start))
        if _fastPath(!name.hasEscapes) { return names.symbol(ofPadded: start, length: length) }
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
