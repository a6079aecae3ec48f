import Glibc
import SyncdBytes

/// Walks UTF-8 JSON of any size through a sliding window, and checks all that it passes.
/// Its methods throw `JSONError`, or what the source throws.
package final class JSONCursor {
    /// The start of a value, to come back to.
    package struct Place {
        package let offset: Int
        fileprivate let depth: Int
    }

    private let source: any ByteSource
    private let largestRead: Int
    /// Whether a line break inside a value is a fault, as in NDJSON.
    private let isLineBound: Bool
    @exclusivity(unchecked) private var window = ByteBuffer()
    @exclusivity(unchecked) private var scanner = Scanner()
    @exclusivity(unchecked) private var name = ByteBuffer()
    /// The offset of the window in the source, and the cursor's place in the window.
    @exclusivity(unchecked) private var windowStart = 0
    @exclusivity(unchecked) private var position = 0
    @exclusivity(unchecked) private var isAtSourceEnd = false
    @exclusivity(unchecked) private var depth = 0
    @exclusivity(unchecked) private var isBeforeFirstItem = false

    package init(_ source: any ByteSource, isLineBound: Bool = false, largestRead: Int = 1 << 17) {
        self.source = source
        self.isLineBound = isLineBound
        self.largestRead = largestRead
    }

    package var place: Place { Place(offset: windowStart + position, depth: depth) }

    package func seek(to place: Place) {
        if place.offset < windowStart || place.offset > windowStart + window.count {
            window.removeAll()
            (windowStart, isAtSourceEnd) = (place.offset, false)
        }
        (position, depth, isBeforeFirstItem) = (place.offset - windowStart, place.depth, false)
    }

    /// Whether only white space is left.
    package func isAtEnd() throws -> Bool { try nextByte() == nil }

    /// What the next value is, going by its first byte.
    package func peek() throws -> JSONKind {
        switch try nextByte().map({ Unicode.Scalar($0) }) {
        case "{": return .object
        case "[": return .array
        case "\"": return .string
        case "n": return .null
        case "t", "f": return .boolean
        default: return .number
        }
    }

    /// Steps into the array or object that `peek` has shown.
    package func enter() throws {
        guard depth < JSONLimits.depth else { throw error(.tooDeep) }
        (position, depth, isBeforeFirstItem) = (position + 1, depth + 1, true)
    }

    /// Moves to the next element, or else out of the array.
    package func nextElement() throws -> Bool { try nextItem(closer: "]", fault: .expectedElementEnd) }

    /// Moves to the next member's value and gives its name, which lasts until the next name; or else leaves the object.
    package func nextMember() throws -> JSONString? {
        guard try nextItem(closer: "}", fault: .expectedMemberEnd) else { return nil }
        guard try peek() == .string else { throw error(.expectedName) }
        let string = try read(keeping: .all).string.copied(to: &name)
        guard try nextByte() == UInt8(ascii: ":") else { throw error(.expectedColon) }
        position += 1
        return string
    }

    /// Passes the next value, holding no more of it than one token.
    package func skip() throws { _ = try scan(names: .all, notesValues: false, holdsText: false) }

    /// The next value, valid until the cursor moves.
    package func read(keeping names: NameTable) throws -> JSONValue {
        let start = try scan(names: names, notesValues: true, holdsText: true)
        return scanner.root(in: window.unsafeStart + start)
    }

    /// The next value as written, valid until the cursor moves.
    package func readText() throws -> ByteSlice {
        let start = try scan(names: .all, notesValues: false, holdsText: true)
        return window.slice.part(start..<position)
    }

    /// Checks that nothing follows the top-level value, in the text or else on its line.
    package func endDocument() throws {
        guard let byte = try nextByte(stopsAtLineBreak: isLineBound), byte != 0x0a, byte != 0x0d else { return }
        throw error(.trailingText)
    }

    @inline(__always) private func nextItem(closer: Unicode.Scalar, fault: JSONFault) throws -> Bool {
        let byte = try nextByte()
        defer { isBeforeFirstItem = false }
        if byte == UInt8(ascii: closer) {
            (position, depth) = (position + 1, depth - 1)
            return false
        }
        if isBeforeFirstItem { return true }
        guard byte == UInt8(ascii: ",") else { throw error(fault) }
        position += 1
        return true
    }

    /// Passes white space, and gives the byte after it.
    @inline(__always) private func nextByte(stopsAtLineBreak: Bool = false) throws -> UInt8? {
        while true {
            while position < window.count {
                let byte = window.slice[position]
                if byte > 0x20 || byte != 0x20 && byte != 0x0a && byte != 0x0d && byte != 0x09 { return byte }
                if stopsAtLineBreak, byte == 0x0a || byte == 0x0d { return byte }
                if byte == 0x0a, isLineBound, depth > 0 { throw error(.lineBreak) }
                position += 1
            }
            if isAtSourceEnd { return nil }
            try slide(readingAtLeast: 1)
        }
    }

    /// Gives the place in the window where the value starts, if it `holdsText`.
    private func scan(names: NameTable, notesValues: Bool, holdsText: Bool) throws -> Int {
        guard try nextByte() != nil else { throw error(.cut) }
        scanner.begin(depth: depth, notesValues: notesValues)
        while true {
            let before = scanner.position
            let outcome = scanner.scan(
                window.unsafeStart + position, count: window.count - position, isAll: isAtSourceEnd, names: names.lookup
            )
            if isLineBound { try refuseLineBreak(in: position + before..<position + scanner.position) }
            guard scanner.position <= JSONLimits.valueBytes || !holdsText else { throw error(.tooLarge) }
            switch outcome {
            case .done:
                defer { position += scanner.position }
                return position
            case .failed(let fault):
                position += scanner.position
                throw error(
                    isLineBound && position < window.count && window.slice[position] == 0x0a ? .lineBreak : fault)
            case .needsMore:
                if !holdsText { (position, scanner.position) = (position + scanner.position, 0) }
                guard window.count - position <= JSONLimits.valueBytes else { throw error(.tooLarge) }
                // A long token is scanned again from its start. Doubling what there is of it keeps that linear.
                let unscanned = window.count - position - scanner.position
                try slide(readingAtLeast: min(unscanned, JSONLimits.valueBytes - unscanned + 1))
            }
        }
    }

    private func refuseLineBreak(in range: Range<Int>) throws {
        guard let found = memchr(window.unsafeStart + range.lowerBound, 0x0a, range.count) else { return }
        position = UnsafeRawPointer(found) - window.unsafeStart
        throw error(.lineBreak)
    }

    /// Drops what lies before the cursor, and reads on. Reads start small, as most bodies are.
    @inline(never) private func slide(readingAtLeast least: Int) throws {
        let usual = min(max(window.count * 2, 4096), largestRead)
        window.removeFirst(position)
        (windowStart, position) = (windowStart + position, 0)
        isAtSourceEnd = try !source.fill(&window, from: windowStart + window.count, count: max(least, usual))
        window.pad(withZeros: Tokens.padding)
    }

    private func error(_ fault: JSONFault) -> JSONError { JSONError(fault, at: windowStart + position, in: source) }
}
