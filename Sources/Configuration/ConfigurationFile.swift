import Glibc
import SyncdBytes
import SyncdModel
import SyncdPosix

/// Entries for `entities` or for `feeds`, as lines of YAML that start at the margin.
package struct ConfigurationPart: Sendable {
    package let names: [String]
    let lines: [String]
    /// The same for a mapping that is written in braces.
    let linesInBraces: [String]

    package init(names: [String], lines: [String], linesInBraces: [String]) {
        (self.names, self.lines, self.linesInBraces) = (names, lines, linesInBraces)
    }
}

/// A configuration's text, to which lines are added while all that is there stays.
package struct ConfigurationFile {
    private typealias Edit = (range: Range<Int>, lines: [[UInt8]])

    package let configuration: Configuration
    private let path: String
    private let bytes: [UInt8]

    package init(path: String) throws(ConfigurationErrors) {
        self.path = path
        bytes = try Configuration.read(path: path)
        configuration = try Configuration.parse(bytes, path: path)
        guard !bytes.contains(0) else {
            throw ConfigurationErrors(path: path, "lines can be added only to a file in UTF-8. Save it as that")
        }
    }

    /// All that could be the name of an environment variable.
    package var words: [String] {
        bytes.split { !$0.isNameCharacter }.map { String(decoding: $0, as: UTF8.self) }
    }

    /// Replaces the file in one step, and only with text that is right and keeps all that it had.
    package func add(entities: ConfigurationPart, feeds: ConfigurationPart) throws {
        let text = try adding(feeds, under: .feeds, to: adding(entities, under: .entities, to: bytes))
        let result: Configuration
        do {
            result = try Configuration.parse(text, path: path)
        } catch {
            throw refusal("with the new feed it would be wrong (\(error.items.first?.message ?? ""))")
        }
        let prints = Dictionary(result.feeds.map { ($0.name, $0.policy.fingerprint) }) { first, _ in first }
        guard configuration.feeds.allSatisfy({ prints[$0.name] == $0.policy.fingerprint }) else {
            throw refusal("the new lines would change a feed that is there")
        }
        guard try Configuration.read(path: path) == bytes else { throw refusal("it has changed meanwhile") }
        try replace(with: text)
    }

    private func refusal(_ cause: String) -> ConfigurationErrors {
        ConfigurationErrors(path: path, "nothing was added, because \(cause). Without --add, the new lines are printed")
    }

    private func adding(_ part: ConfigurationPart, under key: TopKey, to text: [UInt8]) throws -> [UInt8] {
        var lines = text.split(separator: 0x0a, omittingEmptySubsequences: false).map(Array.init)
        let ending: [UInt8] = lines[0].last == 0x0d ? [0x0d] : []
        if lines.last?.isEmpty == false { lines = lines.dropLast() + [lines[lines.count - 1] + ending, []] }
        let before = Self.entries(of: try Self.section(key, in: text).entry?.value).map(\.key)
        for edit in try edits(for: part, under: key, in: text, lines: lines) {
            var candidate = lines
            candidate.replaceSubrange(edit.range, with: edit.lines.map { $0.last == 0x0d ? $0 : $0 + ending })
            let joined = Array(candidate.joined(separator: [0x0a]))
            let after = Self.entries(of: (try? Self.section(key, in: joined))?.entry?.value).map(\.key)
            if after.sorted() == (before + part.names).sorted() { return joined }
        }
        throw refusal(
            "there is no place for new entries. Write `\(key.rawValue):` as a mapping of its own, and try again")
    }

    /// The ways in which the text could take the part. Reading the result shows which one does.
    private func edits(for part: ConfigurationPart, under key: TopKey, in text: [UInt8], lines: [[UInt8]]) throws
        -> [Edit]
    {
        let (top, entry) = try Self.section(key, in: text)
        let margin = (top.first?.place.column ?? 1) - 1
        func indentation(_ line: [UInt8]) -> Int { line.prefix { $0 == 0x20 }.count }
        func isIdle(_ line: [UInt8]) -> Bool { line.first { $0 > 0x20 }.map { $0 == UInt8(ascii: "#") } ?? true }
        func indented(_ added: [String], by count: Int) -> [[UInt8]] {
            added.map { Array((String(repeating: " ", count: count) + $0).utf8) }
        }
        guard let entry else {
            let end = lines.lastIndex { $0.starts(with: "...".utf8) } ?? lines.count - 1
            let heading = indented([key.rawValue + ":"], by: margin)
            return [(end..<end, [[]] + heading + indented(part.lines, by: margin + 2))]
        }
        let start = min(entry.place.line, lines.count - 1)
        let next = lines[start...].firstIndex { !isIdle($0) && indentation($0) <= margin } ?? lines.count - 1
        // A comment at the margin belongs to what follows it.
        let last = lines[start..<next].lastIndex { line in line.contains { $0 > 0x20 } && indentation(line) > margin }
        let depth = lines[start..<next].first { !isIdle($0) }.map(indentation) ?? margin + 2
        let end = last.map { $0 + 1 } ?? start
        let inBraces = indented(part.linesInBraces, by: depth)
        let insertions: [Edit] = [(end..<end, indented(part.lines, by: depth)), (start..<start, inBraces)]
        // An alias has the place of its anchor, which others may use too.
        guard entry.place < entry.value.place, let (head, tail) = Self.cut(lines, afterBraceAt: entry.value.place)
        else { return insertions }
        let row = entry.value.place.line - 1
        return insertions + [(row..<row + 1, [head] + inBraces + [[UInt8](repeating: 0x20, count: depth) + tail])]
    }

    /// The two halves of the line on which a mapping in braces opens.
    private static func cut(_ lines: [[UInt8]], afterBraceAt place: Place) -> ([UInt8], [UInt8])? {
        guard let line = lines.dropFirst(place.line - 1).first else { return nil }
        let characters = line.indices.filter { !UTF8.isContinuation(line[$0]) }.dropFirst(place.column - 1)
        return characters.first { line[$0] == UInt8(ascii: "{") }.map { (Array(line[...$0]), Array(line[($0 + 1)...])) }
    }

    private static func section(_ key: TopKey, in text: [UInt8]) throws -> (
        top: [YAMLNode.Entry], entry: YAMLNode.Entry?
    ) {
        let top = entries(of: try TreeBuilder.tree(of: text, log: ErrorLog(path: "")))
        return (top, top.first { $0.key == key.rawValue })
    }

    private static func entries(of node: YAMLNode?) -> [YAMLNode.Entry] {
        if case .mapping(let entries)? = node?.content { entries } else { [] }
    }

    /// A link stays a link, and the file keeps its owner and mode.
    private func replace(with text: [UInt8]) throws {
        let target = FileSystem.resolved(path)
        let old = try File(path: target, flags: O_WRONLY | O_NONBLOCK).status()
        guard old.st_mode & S_IFMT == S_IFREG else { throw refusal("it is not a regular file") }
        let draft = "\(target).\(getpid()).new"
        let file = try File(path: draft, flags: O_WRONLY | O_CREAT | O_EXCL, mode: 0o600)
        defer { unlink(draft) }
        try text.withSlice { try file.write($0, at: 0) }
        // Only root can give a file away. Anyone who could write the old one may keep its group.
        if fchown(file.descriptor, old.st_uid, old.st_gid) != 0 { _ = fchown(file.descriptor, .max, old.st_gid) }
        try systemCall("set the mode of \(draft)") { fchmod(file.descriptor, old.st_mode & 0o7777) }
        try systemCall("write \(draft)") { fsync(file.descriptor) }
        try systemCall("replace \(target)") { rename(draft, target) }
    }
}
