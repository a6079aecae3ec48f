import SyncdConfiguration
import SyncdModel

/// YAML to be written, with its comments.
indirect enum YAMLText {
    struct Entry {
        var name: String
        var value: YAMLText
        /// Stands on the lines above.
        var comment: String?

        init(_ name: String, _ value: YAMLText, comment: String? = nil) {
            (self.name, self.value, self.comment) = (name, value, comment)
        }

        init(_ name: String, _ text: String, comment: String? = nil) { self.init(name, .text(text), comment: comment) }

        /// Its own, and those inside it with the names of their entries.
        var comments: [String] {
            let inner: [Entry] =
                switch value {
                case .block(let entries), .flow(let entries): entries
                case .items(let items): items.flatMap(\.self)
                case .text, .word, .list: []
                }
            return [comment].compactMap(\.self)
                + inner.flatMap { entry in entry.comments.map { "\(entry.name): \($0)" } }
        }
    }

    /// Quoted if it has to be.
    case text(String)
    /// Written as it is.
    case word(String)
    case list([YAMLText])
    /// A mapping on one line.
    case flow([Entry])
    case block([Entry])
    /// A list of mappings.
    case items([[Entry]])

    private static let width = 100
    private static let words: Set = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"]

    static func lines(_ entries: [Entry], indent: Int = 0) -> [String] {
        let margin = String(repeating: " ", count: indent)
        return entries.flatMap { entry -> [String] in
            let lead = (entry.comment.map { comment($0, indent: indent) } ?? [])
            let name = margin + scalar(entry.name) + ":"
            switch entry.value {
            case .block(let inner): return lead + [name] + lines(inner, indent: indent + 2)
            case .items(let items):
                return lead + [name]
                    + items.flatMap { item in
                        var written = lines(item, indent: indent + 4)
                        written[0] = margin + "  - " + written[0].dropFirst(indent + 4)
                        return written
                    }
            default: return lead + [name + " " + entry.value.inline(isNested: false)]
            }
        }
    }

    static func part(_ entries: [Entry]) -> ConfigurationPart {
        let inBraces = entries.flatMap { entry in
            entry.comments.flatMap { comment($0) } + ["\(scalar(entry.name)): \(entry.value.inline()),"]
        }
        return ConfigurationPart(names: entries.map(\.name), lines: lines(entries), linesInBraces: inBraces)
    }

    /// Wrapped, and with nothing in it that could end the comment.
    static func comment(_ text: String, indent: Int = 0) -> [String] {
        var lines: [String] = []
        for word in escaped(text, quoting: false).split(separator: " ") {
            if lines.last.map({ $0.count + word.count >= width }) ?? true {
                lines.append(String(repeating: " ", count: indent) + "#")
            }
            lines[lines.count - 1] += " " + word
        }
        return lines
    }

    func inline(isNested: Bool = true) -> String {
        switch self {
        case .text(let text): Self.scalar(text, isNested: isNested)
        case .word(let word): word
        case .list(let items): "[" + items.map { $0.inline() }.joined(separator: ", ") + "]"
        case .flow(let entries), .block(let entries):
            "{" + entries.map { "\(Self.scalar($0.name)): \($0.value.inline())" }.joined(separator: ", ") + "}"
        case .items(let items): YAMLText.list(items.map(YAMLText.flow)).inline()
        }
    }

    private static func scalar(_ text: String, isNested: Bool = true) -> String {
        let marks = (isNested ? "_./$-" : "_./$-:?&=%+~[]*").utf8
        let isPlain =
            text.utf8.first.map { $0.isASCIILetter || "_/$".utf8.contains($0) } == true && !text.hasSuffix(":")
            && text.utf8.allSatisfy { $0.isASCIILetter || $0.isASCIIDigit || marks.contains($0) }
        return isPlain && !words.contains(text.lowercased()) ? text : "\"\(escaped(text, quoting: true))\""
    }

    private static func escaped(_ text: String, quoting: Bool) -> String {
        text.unicodeScalars.map { scalar -> String in
            switch scalar.properties.generalCategory {
            case .control, .format, .lineSeparator, .paragraphSeparator, .unassigned:
                "\\U" + String(UInt64(scalar.value) + 1 << 32, radix: 16).dropFirst()
            default: quoting && (scalar == "\"" || scalar == "\\") ? "\\\(scalar)" : String(scalar)
            }
        }.joined()
    }
}
