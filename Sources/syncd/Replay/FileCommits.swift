import Glibc
import SyncdModel
import SyncdPosix

/// The commits that changed one file of a repository, oldest first.
///
/// They are those of `HEAD`'s first parents, so a merged branch counts as one change, at its merge. Otherwise the
/// versions of two branches would take turns.
struct FileCommits {
    struct Commit {
        let id: String
        /// The committer's date.
        let time: Int64

        var label: String { "commit \(id.prefix(12)) of \(Timestamp.format(time).prefix(19))Z" }
    }

    /// Left to itself, git keeps all of a pack mapped that it has read.
    private static let memoryLimits = [
        "-c", "core.packedGitWindowSize=1m", "-c", "core.packedGitLimit=8m", "-c", "core.deltaBaseCacheLimit=32m",
    ]

    /// From the repository's top, however it was given.
    let path: String
    let all: [Commit]
    private let repository: String
    private let directory: String

    /// `directory` is for temporary files.
    init(of given: String, in repository: String, directory: String) throws {
        func lines(_ arguments: String..., failing problem: String) throws -> [String] {
            let git = try Git(arguments, in: repository, directory: directory)
            var lines: [String] = []
            while let line = try git.line() { lines.append(line) }
            if let complaint = try git.finish() { throw CommandError.usage("\(problem) (\(complaint))") }
            return lines
        }
        guard !given.utf8.contains(0x0a) else { throw CommandError.usage("git cannot read a path with a line break") }
        self.repository = repository
        self.directory = directory
        let prefix = try lines("rev-parse", "--show-prefix", failing: "\(repository) is not a git repository").first
        let top = FileSystem.resolved(repository) + "/"
        let absolute = given.hasPrefix("/") ? FileSystem.resolved(given) : ""
        let inside = absolute.hasPrefix(top) ? String(absolute.dropFirst(top.count)) : given
        path = Self.normalized((prefix ?? "") + inside)
        all = try lines(
            "rev-list", "--timestamp", "--first-parent", "--reverse", "HEAD", "--", inside,
            failing: "the commits of \(given) in \(repository) cannot be listed"
        ).compactMap { line in
            let words = line.split(separator: " ")
            guard words.count == 2, let seconds = Double(words[0]) else { return nil }
            return Commit(id: String(words[1]), time: Int64(min(seconds, 1e12)) * 1_000_000)
        }
        guard !all.isEmpty else {
            throw CommandError.usage(
                "no commit in \(repository) has \(given)", hint: "Give the file's path within the repository.")
        }
    }

    /// Gives each commit with a copy of the file as it was then, or with nil where the commit removed it.
    func read(_ commits: ArraySlice<Commit>, _ body: (Commit, String?) throws -> Void) throws {
        let requests = commits.map { "\($0.id):\(path)\n" }.joined()
        let git = try Git(
            Self.memoryLimits + ["cat-file", "--batch"], in: repository, input: requests, directory: directory)
        // Under the same name, since the extension can tell the format.
        let copy = directory + "/" + FileSystem.name(of: path)
        for commit in commits {
            let head = try git.line()?.split(separator: " ") ?? []
            if head.last == "missing" {
                try body(commit, nil)
                continue
            }
            if head.count == 3, head[1] != "blob" {
                throw CommandError.usage("\(path) is not a file in \(commit.label)", hint: "Name one file.")
            }
            unlink(copy)
            guard head.count == 3, let size = Int(head[2]),
                try git.copy(size, to: File(path: copy, flags: O_WRONLY | O_CREAT | O_EXCL, mode: 0o600)),
                try git.line() != nil
            else {
                throw CommandError(.failed, "cannot read \(commit.label): \(try git.finish() ?? "git gave no answer")")
            }
            try body(commit, copy)
        }
    }

    private static func normalized(_ path: String) -> String {
        var names: [Substring] = []
        for name in path.split(separator: "/") where name != "." {
            if name == "..", !names.isEmpty { names.removeLast() } else { names.append(name) }
        }
        return names.joined(separator: "/")
    }
}
