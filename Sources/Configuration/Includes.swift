import Glibc
import SyncdPosix

/// A file that `include` names.
final class IncludedFile: Sendable, Hashable {
    /// As errors show it, which is relative if the path of the configuration is.
    let path: String
    let directory: Directory

    init(path: String, directory: Directory) { (self.path, self.directory) = (path, directory) }

    static func == (left: IncludedFile, right: IncludedFile) -> Bool { left.path == right.path }

    func hash(into hasher: inout Hasher) { hasher.combine(path) }
}

/// The configuration's own file and those that it includes, read as one.
struct Includes {
    static let fileLimit = 1000
    private static let sharedKeys: [TopKey] = [.entities, .feeds, .views]

    private let own: Section<TopKey>
    private var included: [Section<TopKey>] = []
    /// The limits on one file hold for all of them together.
    private var bytesLeft: Int
    private var weightLeft: Int

    init(of section: Section<TopKey>, size: Int) {
        own = section
        (bytesLeft, weightLeft) = (Configuration.sizeLimit - size, YAMLNode.weightLimit - section.node.yaml.weight)
        guard let node = section[.include] else { return }
        let before = node.log.count
        for (path, pattern) in Self.files(matching: node) where bytesLeft >= 0 && weightLeft >= 0 {
            read(path, namedBy: pattern)
        }
        // What such a file declares is missing through no fault of those that refer to it.
        if node.log.count > before { node.log.isTreeIncomplete = true }
    }

    /// One of the keys that all the files may have, with the entries of each in turn.
    subscript(key: TopKey) -> Node? {
        let nodes = ([own] + included).compactMap { $0[key] }
        guard let first = nodes.first, nodes.count > 1 else { return nodes.first }
        var entries: [YAMLNode.Entry] = []
        var places: [String: Place] = [:]
        for entry in nodes.flatMap({ $0.entries("a mapping from names to \(key.rawValue)") ?? [] }) {
            if let other = places[entry.key] {
                entry.reportKey(
                    "\(cited(entry.key)) is also under `\(key.rawValue)` at \(first.log.name(other)). Rename one")
            } else {
                places[entry.key] = entry.keyPlace
                entries.append(YAMLNode.Entry(key: entry.key, place: entry.keyPlace, value: entry.yaml))
            }
        }
        let whole = YAMLNode(.mapping(entries), at: first.yaml.place)
        return Node(yaml: whole, key: first.key, keyPlace: first.keyPlace, log: first.log)
    }

    /// Each file once, in the order of their paths.
    private static func files(matching node: Node) -> [(path: String, pattern: Node)] {
        let main = node.log.path
        let prefix = String(decoding: main.utf8.dropLast(FileSystem.name(of: main).utf8.count), as: UTF8.self)
        var found: [(path: String, pattern: Node)] = []
        var seen: Set<String> = []
        for item in node.items {
            guard let text = item.line("paths of files, or patterns such as `conf.d/*.yaml`") else { continue }
            let start = text.hasPrefix("/") ? "" : prefix
            let paths = text.contains(where: "*?[".contains) ? expand(text, after: start, at: item) : [start + text]
            for path in paths {
                let real = FileSystem.resolved(path)
                if real == FileSystem.resolved(main) {
                    item.report(
                        "\(cited(text)) matches this file itself. Keep the included files in a folder of their own")
                } else if seen.insert(real).inserted {
                    found.append((path, item))
                }
            }
            guard found.count <= fileLimit else {
                return item.refuse("at most \(fileLimit) files may be included") ?? []
            }
        }
        return found.sorted { $0.path.utf8.lexicographicallyPrecedes($1.path.utf8) }
    }

    /// A folder that is there but cannot be read is an error, since its feeds would seem to have been removed.
    private static func expand(_ pattern: String, after directory: String, at node: Node) -> [String] {
        let escaped = directory.map { "*?[\\".contains($0) ? "\\\($0)" : String($0) }.joined()
        var matches = glob_t()
        defer { globfree(&matches) }
        let status = glob(escaped + pattern, GLOB_MARK, { _, code in code == ENOENT ? 0 : 1 }, &matches)
        guard status == 0 || status == GLOB_NOMATCH else {
            return node.refuse("a folder of \(cited(pattern)) cannot be read") ?? []
        }
        let paths: [String] = (0..<Int(matches.gl_pathc)).compactMap {
            matches.gl_pathv[$0].map { String(cString: $0) }
        }
        return paths.filter { !$0.hasSuffix("/") }
    }

    private mutating func read(_ path: String, namedBy pattern: Node) {
        let log = pattern.log
        let (file, bytes): (IncludedFile, [UInt8])
        do {
            file = IncludedFile(path: path, directory: try Directory(containing: path))
            guard try FileSystem.status(of: path).map({ $0.st_mode & S_IFMT == S_IFREG }) != false else {
                return pattern.report("\(path) is not a regular file. For those in a folder, add `/*.yaml`")
            }
            bytes = try File(path: path).readAll(limit: bytesLeft)
        } catch let error as SystemError where error.code == EFBIG {
            bytesLeft = -1
            return pattern.report("with \(path), the files are larger than \(Configuration.sizeLimit >> 20) MiB")
        } catch {
            return pattern.report("\(error)")
        }
        bytesLeft -= bytes.count
        let root: YAMLNode?
        do {
            root = try TreeBuilder.tree(of: bytes, in: file, log: log)
        } catch {
            return log.report(error.message, at: error.place.in(file))
        }
        guard let root else { return }
        weightLeft -= root.weight
        guard weightLeft >= 0 else {
            return pattern.report("with \(path), the files hold more than \(YAMLNode.weightLimit) values")
        }
        let node = Node(yaml: root, key: FileSystem.name(of: path), keyPlace: root.place, log: log)
        guard
            let section = Section<TopKey>(
                node, "a mapping with `entities`, `feeds` or `views`", ignoring: { $0.hasPrefix("x-") })
        else { return }
        section.forbid(
            TopKey.allCases.filter { !Self.sharedKeys.contains($0) },
            "belongs in \(log.path). An included file holds only \(alternatives(Self.sharedKeys.map(\.rawValue)))")
        included.append(section)
    }
}
