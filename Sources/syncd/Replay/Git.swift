import Glibc
import SyncdBytes
import SyncdPosix

/// One run of `git` in a repository, whose output is read as it comes.
final class Git {
    private let process: pid_t
    private var output: File?
    private let errors: File
    private var unread: ArraySlice<UInt8> = []

    /// `directory` holds its input and its messages, so that it never waits for us but to give output.
    init(_ arguments: [String], in repository: String, input: String = "", directory: String) throws {
        let requests = try File(unnamedIn: directory)
        try input.withSlice { try requests.write($0, at: 0) }
        errors = try File(unnamedIn: directory)
        var ends: [Int32] = [0, 0]
        try systemCall("make a pipe for git") { pipe(&ends) }
        let (reading, writing) = (File(owning: ends[0], name: "git's output"), File(owning: ends[1], name: "a pipe"))
        for end in ends { _ = fcntl(end, F_SETFD, FD_CLOEXEC) }
        output = reading
        // These would lead git to another repository than the one that was named.
        let environment = ThisProcess.environment.filter { !["GIT_DIR", "GIT_WORK_TREE"].contains($0.key) }
        do {
            process = try Program.start(
                ["git", "--literal-pathspecs", "-C", repository] + arguments, environment: environment,
                streams: [requests, writing, errors])
        } catch {
            throw CommandError(.failed, error.description, hint: "Install git.")
        }
    }

    deinit { _ = try? finish() }

    /// Without its line break. Nil at the end.
    func line() throws -> String? {
        var line: [UInt8] = []
        while try fill() {
            let part = unread.prefix { $0 != 0x0a }
            line += part
            unread = unread[part.endIndex...]
            if unread.popFirst() != nil { return String(decoding: line, as: UTF8.self) }
        }
        return nil
    }

    /// Gives whether there were so many bytes.
    func copy(_ count: Int, to file: File) throws -> Bool {
        var done = 0
        while done < count, try fill() {
            let part = unread.prefix(count - done)
            try part.withUnsafeBytes { try file.write(ByteSlice(unsafe: $0), at: done) }
            unread = unread[part.endIndex...]
            done += part.count
        }
        return done == count
    }

    /// Waits for it to end, and gives its complaint if it failed.
    func finish() throws -> String? {
        guard output != nil else { return nil }
        output = nil
        var status: Int32 = 0
        try systemCall("wait for git") { waitpid(process, &status, 0) }
        guard status != 0 else { return nil }
        var message = ByteBuffer()
        try errors.read(at: 0, upTo: 1000, into: &message)
        return message.slice.string.split(separator: "\n").first.map(String.init) ?? "git was stopped"
    }

    /// Gives whether there is more to read.
    private func fill() throws -> Bool {
        guard unread.isEmpty, let output else { return !unread.isEmpty }
        var piece = ByteBuffer()
        try output.readNext(into: &piece)
        unread = piece.slice.array[...]
        return !unread.isEmpty
    }
}
