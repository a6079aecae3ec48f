import SyncdBytes
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// An XML document as JSON text.
///
///     <a n="1"><b>x</b><c/><b>y</b></a>      {"a":{"@n":"1","b":["x","y"],"c":""}}
///
/// Elements of one name become one list wherever they stand, so each open element collects its children by name. When
/// those have grown large they go to a file, and only their places there move up as elements close.
final class XMLText: ByteSource, XMLListener {
    /// The names of elements, counted once for each depth at which they occur.
    static let nameLimit = 100_000
    private static let memoryLimit = 1 << 20

    /// The JSON of one element's children of one name, with commas between them.
    private final class Group {
        let localName: String
        let hasPrefix: Bool
        /// As JSON: with its prefix, and as it is written while no sibling has the same local name.
        let fullName: [UInt8]
        let usualName: [UInt8]
        @exclusivity(unchecked) var count = 0
        /// The text is these parts of the file, and then the tail.
        @exclusivity(unchecked) var pieces: [Range<Int>] = []
        @exclusivity(unchecked) var tail = ByteBuffer()

        init(_ name: String, keepsPrefix: Bool) {
            localName = XMLText.localName(of: name)
            hasPrefix = localName != name
            fullName = JSONLiteral.string(name).bytes
            usualName = keepsPrefix ? fullName : JSONLiteral.string(localName).bytes
        }

        func emptyTail() { if tail.count > 4096 { tail = ByteBuffer() } else { tail.removeAll() } }
    }

    /// The open element at one depth. Its buffers serve element after element.
    private final class Level {
        @exclusivity(unchecked) var known: [String: Group] = [:]
        @exclusivity(unchecked) var children: [Group] = []
        /// The group of the child that is open.
        @exclusivity(unchecked) var current: Group?
        /// The attributes as JSON members, each followed by a comma.
        @exclusivity(unchecked) var attributes = ByteBuffer()
        @exclusivity(unchecked) var text = ByteBuffer()
    }

    private(set) var rootName = ""
    private let prefixedNames: Set<String>
    private let file: SpillBuffer
    private let document = Group("", keepsPrefix: false)
    @exclusivity(unchecked) private var levels = [Level()]
    @exclusivity(unchecked) private var depth = 0
    /// About how many bytes the tails hold.
    @exclusivity(unchecked) private var held = 0
    private var nameCount = 0
    /// Where each of the document's pieces starts in the JSON.
    private var starts: [Int] = []

    /// Elements with one of the `prefixedNames` keep their prefix, since a path tells them from others by it.
    init(_ text: DecodedText, prefixedNames: Set<String>, directory: String) throws {
        self.prefixedNames = prefixedNames
        file = SpillBuffer(directory: directory)
        try XMLReader.read(text, telling: self)
        try write(levels[0], to: document)
        try moveToFile(document)
        levels = []
        var start = 0
        for piece in document.pieces {
            starts.append(start)
            start += piece.count
        }
    }

    static func localName(of name: String) -> String {
        name.utf8.lastIndex(of: UInt8(ascii: ":")).map { String(decoding: name.utf8[$0...].dropFirst(), as: UTF8.self) }
            ?? name
    }

    func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) throws {
        var (index, after) = (0, starts.count)
        while after - index > 1 {
            let middle = (index + after) / 2
            if starts[middle] <= offset { index = middle } else { after = middle }
        }
        let rest = document.pieces[index].dropFirst(offset - starts[index])
        if !rest.isEmpty { try file.read(at: rest.lowerBound, upTo: min(limit, rest.count), into: &buffer) }
    }

    func startElement(_ name: String, from reader: XMLReader) throws {
        let parent = levels[depth]
        let group = try parent.known[name] ?? addGroup(name, to: parent, reader: reader)
        if group.count == 0 { parent.children.append(group) }
        parent.current = group
        depth += 1
        if depth == levels.count { levels.append(Level()) }
        let level = levels[depth]
        reader.forEachAttribute { name, value in
            if name.starts(with: "xmlns".utf8), name.count == 5 || name[5] == UInt8(ascii: ":") { return }
            // No character of a name needs an escape.
            level.attributes.append("\"@")
            level.attributes.append(name)
            level.attributes.append("\":")
            level.attributes.appendJSONString(value)
            level.attributes.append(UInt8(ascii: ","))
        }
    }

    func addText(_ text: ByteSlice) throws {
        let level = levels[depth]
        if level.text.isEmpty, text.allSatisfy({ $0 <= 0x20 }) { return }
        guard level.text.count <= JSONLimits.valueBytes else {
            throw Failure(
                .badDocument, "the body passes a limit: one text is larger than \(JSONLimits.valueBytes >> 20) MiB")
        }
        level.text.append(text)
    }

    func endElement() throws {
        let level = levels[depth]
        depth -= 1
        guard let group = levels[depth].current else { return }
        held += group.fullName.count + level.attributes.count + level.text.count + 8
        if group.count > 0 { group.tail.append(UInt8(ascii: ",")) }
        group.count += 1
        try write(level, to: group)
        guard held > Self.memoryLimit else { return }
        for group in levels[...depth].flatMap(\.children) { try moveToFile(group) }
        held = 0
    }

    private func addGroup(_ name: String, to parent: Level, reader: XMLReader) throws -> Group {
        nameCount += 1
        guard nameCount <= Self.nameLimit else {
            throw reader.pastLimit("its elements have more than \(Self.nameLimit) different names")
        }
        if depth == 0 { rootName = name }
        let group = Group(name, keepsPrefix: prefixedNames.contains(name))
        parent.known[name] = group
        return group
    }

    /// Appends an element that has ended, and leaves its level empty.
    private func write(_ level: Level, to output: Group) throws {
        defer {
            level.children.removeAll(keepingCapacity: true)
            level.attributes.removeAll()
            level.text.removeAll()
        }
        let text = level.text.slice.trimmed
        guard !level.children.isEmpty || !level.attributes.isEmpty else { return output.tail.appendJSONString(text) }
        output.tail.append(UInt8(ascii: "{"))
        output.tail.append(level.attributes.slice)
        var namesakes: [String: Int] = [:]
        if level.children.contains(where: \.hasPrefix) {
            for child in level.children { namesakes[child.localName, default: 0] += 1 }
        }
        for child in level.children {
            let collides = child.hasPrefix && namesakes[child.localName, default: 0] > 1
            output.tail.append(collides ? child.fullName : child.usualName)
            output.tail.append(UInt8(ascii: ":"))
            if child.count > 1 { output.tail.append(UInt8(ascii: "[")) }
            if !child.pieces.isEmpty {
                try moveToFile(output)
                output.pieces += child.pieces
                child.pieces = []
            }
            output.tail.append(child.tail.slice)
            if child.count > 1 { output.tail.append(UInt8(ascii: "]")) }
            output.tail.append(UInt8(ascii: ","))
            child.count = 0
            child.emptyTail()
        }
        if text.isEmpty {
            output.tail.truncate(to: output.tail.count - 1)
        } else {
            output.tail.append("\"#text\":")
            output.tail.appendJSONString(text)
        }
        output.tail.append(UInt8(ascii: "}"))
    }

    private func moveToFile(_ group: Group) throws {
        guard !group.tail.isEmpty else { return }
        let start = file.count
        try file.append(group.tail.slice)
        group.pieces.append(start..<file.count)
        group.emptyTail()
    }
}
