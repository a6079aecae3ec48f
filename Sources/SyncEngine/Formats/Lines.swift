import SyncdBytes

// Problems are few, so their lines are found by reading the text once more, and a clean feed pays nothing for them.

/// Finds the line of the element that each path leads to, or else of the last one on its way.
final class XMLLines: XMLListener {
    private struct Level {
        /// The paths that lead through this element.
        var paths: [Int]
        var childCounts: [String: Int] = [:]
    }

    /// Each as the names of its elements, with their positions among their namesakes.
    private let paths: [[(name: String, index: Int)]]
    private var found: [(depth: Int, line: Int?)]
    private var levels: [Level]

    static func lines(of paths: [[Path.Step]], in text: DecodedText) throws -> [Int?] {
        let finder = XMLLines(paths)
        try XMLReader.read(text, telling: finder)
        return finder.found.map(\.line)
    }

    private init(_ paths: [[Path.Step]]) {
        self.paths = paths.map { steps in
            var elements: [(name: String, index: Int)] = []
            for step in steps {
                if case .member(let name) = step {
                    elements.append((String(decoding: name, as: UTF8.self), 0))
                } else if case .element(let index) = step, !elements.isEmpty {
                    elements[elements.count - 1].index = index
                } else if step != .everyElement {
                    // Which of several elements a wildcard or a test took is not known.
                    return elements.dropLast()
                }
            }
            return elements
        }
        found = paths.map { _ in (-1, nil) }
        levels = [Level(paths: Array(paths.indices))]
    }

    func startElement(_ name: String, from reader: XMLReader) {
        let depth = levels.count - 1
        guard !levels[depth].paths.isEmpty else { return levels.append(Level(paths: [])) }
        let index = levels[depth].childCounts[name, default: 0]
        levels[depth].childCounts[name] = index + 1
        let inside = levels[depth].paths.filter { path in
            guard let wanted = paths[path].dropFirst(depth).first, wanted.index == index else { return false }
            // An element of the very name outranks one that has it after a prefix.
            return wanted.name == name || wanted.name == XMLText.localName(of: name) && found[path].depth < depth
        }
        for path in inside { found[path] = (depth, reader.line) }
        levels.append(Level(paths: inside))
    }

    func endElement() { levels.removeLast() }

    func addText(_ text: ByteSlice) {}
}

enum NDJSONLines {
    /// The line of the record at which each path starts. Blank lines make it differ from the record's position.
    static func lines(of paths: [[Path.Step]], in text: any ByteSource) throws -> [Int?] {
        let positions = paths.map { if case .element(let index)? = $0.first { index } else { -1 } }
        var (wanted, lines) = (Set(positions).subtracting([-1]), [Int: Int]())
        var (offset, line, records, isInRecord) = (0, 1, 0, false)
        while !wanted.isEmpty, case let piece = try text.bytes(at: offset, upTo: StagedText.pieceSize), !piece.isEmpty {
            offset += piece.count
            for byte in piece {
                if byte == 0x0a || byte == 0x0d {
                    (line, isInRecord) = (byte == 0x0a ? line + 1 : line, false)
                } else if !isInRecord, byte > 0x20 {
                    if wanted.remove(records) != nil { lines[records] = line }
                    (records, isInRecord) = (records + 1, true)
                }
            }
        }
        return positions.map { lines[$0] }
    }
}
