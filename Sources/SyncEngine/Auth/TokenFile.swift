import Glibc
import SyncdBytes
import SyncdHashing
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// `<store>.tokens`: a JSON object that has, under a digest of each configured refresh token, the one that replaced it.
///
/// A refresh token may work only once. So it is spent under a lock that other processes respect, and only after the
/// file's next version has been given its room on the disk.
final class TokenFile: Sendable {
    private static let sizeLimit = 64 << 20
    /// More than any token that a request could carry.
    private static let reserve = 32 << 10

    let path: String
    /// Replacements that could not be written after all. They are tried again with the next.
    private let unsaved = Monitor<[String: String]>([:])

    private var draftPath: String { path + ".new" }

    init(path: String) { self.path = path }

    /// Gives `exchange` the token that stands for `configured`, and a function that saves its replacement.
    func spend<Bought>(
        _ configured: String, cancellation: Cancellation,
        _ exchange: (_ token: String, _ save: (String) throws(Failure) -> Void) throws -> Bought
    ) throws -> Bought {
        let digest = configured.withSlice { Digest.wide($0) }
        let name = "\(String(digest.high, radix: 16))-\(String(digest.low, radix: 16))"
        let lock = try explaining("so none was spent") { try self.lock(cancellation) }
        var isReplaced = false
        defer { withExtendedLifetime(lock) { if !isReplaced { unlink(draftPath) } } }
        var entries = try explaining("so none was spent") { try read(lock) }
        entries.merge(unsaved.withLock { $0 }) { $1 }
        let draft = try explaining("so none was spent") { try makeDraft(size: Self.text(of: entries).count) }
        let token = entries[name] ?? configured
        return try exchange(token) { (replacement: String) throws(Failure) in
            // Another name stands for the same token where someone has copied it into the configuration.
            var changes = entries.filter { $0.value == token }.mapValues { _ in replacement }
            changes[name] = replacement
            unsaved.withLock { $0.merge(changes) { $1 } }
            try explaining("and the server has replaced it") { try commit(entries.merging(changes) { $1 }, to: draft) }
            isReplaced = true
            unsaved.withLock { $0 = [:] }
        }
    }

    private func lock(_ cancellation: Cancellation) throws -> File {
        try FileSystem.makeDirectories(FileSystem.directory(of: path))
        while true {
            let file = try open(path, flags: 0)
            while try !file.tryLock(byte: 0) {
                guard cancellation.sleep(for: .milliseconds(20)) else { throw Failure.refreshCancelled }
            }
            // Whoever had the lock may have put a new file in its place.
            if try FileSystem.status(of: path)?.st_ino == file.status().st_ino { return file }
        }
    }

    /// What root makes goes to the owner of the directory, who could not use it otherwise.
    private func open(_ path: String, flags: Int32) throws -> File {
        let file = try File(path: path, flags: O_RDWR | O_CREAT | O_NOFOLLOW | flags, mode: 0o600)
        let status = try file.status()
        guard status.st_mode & S_IFMT == S_IFREG else { throw SystemError(EINVAL, "write \(path)") }
        if geteuid() == 0, status.st_size == 0, status.st_nlink == 1,
            let owner = try FileSystem.status(of: FileSystem.directory(of: path))
        {
            try systemCall("set the owner of \(path)") { fchown(file.descriptor, owner.st_uid, owner.st_gid) }
        }
        return file
    }

    private func read(_ file: File) throws -> [String: String] {
        let bytes = try file.readAll(limit: Self.sizeLimit)
        if bytes.isEmpty { return [:] }
        guard case .object(let members)? = try? JSONLiteral(parsing: bytes) else {
            throw Failure(
                .credentials, "\(path) is damaged",
                hint: "Restore it, or else remove it and configure a new `refresh_token`.")
        }
        return Dictionary(members.compactMap { member in member.value.scalarText.map { (member.name, $0) } }) { $1 }
    }

    private func makeDraft(size: Int) throws -> File {
        unlink(draftPath)
        let draft = try open(draftPath, flags: O_EXCL)
        try write([UInt8](repeating: 0x20, count: size + Self.reserve), to: draft)
        return draft
    }

    private func commit(_ entries: [String: String], to draft: File) throws {
        try write(Self.text(of: entries), to: draft)
        // The lock goes with the name, so that nobody reads the new file before its name is on the disk.
        _ = try draft.tryLock(byte: 0)
        try systemCall("replace \(path)") { rename(draftPath, path) }
        let directory = try File(path: FileSystem.directory(of: path))
        try systemCall("write \(directory.name)") { fsync(directory.descriptor) }
    }

    private func write(_ bytes: [UInt8], to file: File) throws {
        try bytes.withSlice { try file.write($0, at: 0) }
        try systemCall("write \(file.name)") { ftruncate(file.descriptor, bytes.count) }
        try systemCall("write \(file.name)") { fsync(file.descriptor) }
    }

    private static func text(of entries: [String: String]) -> [UInt8] {
        let members = entries.sorted(by: <).map { JSONLiteral.Member(name: $0.key, value: .string($0.value)) }
        return JSONLiteral.object(members).bytes + [0x0a]
    }

    private func explaining<Value>(_ consequence: String, _ body: () throws -> Value) throws(Failure) -> Value {
        do {
            return try body()
        } catch {
            throw error as? Failure
                ?? Failure(
                    .credentials, "a refresh token cannot be saved, \(consequence): \(error)",
                    hint: "syncd must be able to write \(path) and its directory.")
        }
    }
}
