import SyncdPosix

/// Lines for people. What comes from outside can neither break a line nor steer the terminal.
enum Console {
    /// A result.
    static func print(lines: [String]) throws {
        try StandardStream.output.write(lines.map { $0.visible + "\n" }.joined())
    }

    /// A result that is JSON already.
    static func print(json: [UInt8]) throws {
        var output = RawOutput()
        try json.withSlice { try output.write($0) }
        try output.finish()
    }

    /// All that is not a result.
    static func tell(_ line: String, level: Log.Level = .info) {
        try? StandardStream.error.write((Log.priority(level) ?? "") + line.visible + "\n")
    }

    static func warn(_ message: String) { tell("syncd: warning: \(message)", level: .warning) }
}

extension String {
    /// With an escape in place of each character that would move the cursor or reorder the line.
    var visible: String {
        guard utf8.contains(where: { $0 < 0x20 || $0 >= 0x7f }) else { return self }
        var result = ""
        for scalar in unicodeScalars {
            switch scalar.value {
            case 0x09: result += "\\t"
            case 0x0a: result += "\\n"
            case 0x0d: result += "\\r"
            case 0..<0x20, 0x7f..<0xa0, 0x61c, 0x200e, 0x200f, 0x2028...0x202e, 0x2066...0x2069:
                result += Self.escape(scalar.value)
            default: result.unicodeScalars.append(scalar)
            }
        }
        return result
    }

    /// As JSON spells it.
    static func escape(_ character: UInt32) -> String { "\\u" + String(character + 0x10000, radix: 16).dropFirst() }

    /// The cells that it takes on a terminal.
    var cellWidth: Int { unicodeScalars.reduce(0) { $0 + $1.cellWidth } }

    /// Cut to `width` cells, with an ellipsis where something is left out.
    func fitted(to width: Int) -> String {
        guard cellWidth > width else { return self }
        var used = 1
        let kept = prefix { character in
            used += character.unicodeScalars.reduce(0) { $0 + $1.cellWidth }
            return used <= width
        }
        return kept + "…"
    }
}
