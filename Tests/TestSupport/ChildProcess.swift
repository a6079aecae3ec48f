import Foundation
import SyncdPosix

/// A program that a test started. It is killed with its last reference.
package final class ChildProcess: Sendable {
    package struct Failure: Error, CustomStringConvertible { package let description: String }

    /// The `syncd` that was built beside the tests. A test target that runs it depends on "syncd".
    package static let syncd = Bundle.main.bundlePath + "/syncd"

    package let id: pid_t
    private let files: TemporaryDirectory
    private let status = Monitor<Int32?>(nil)

    /// The child has only `environment`, so no proxy or configuration of the developer's reaches it.
    package init(_ program: String = syncd, _ arguments: [String], environment: [String: String] = [:]) throws {
        files = try TemporaryDirectory()
        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        defer { posix_spawn_file_actions_destroy(&actions) }
        posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0)
        posix_spawn_file_actions_addopen(&actions, 1, files.path + "/output", O_WRONLY | O_CREAT, 0o600)
        posix_spawn_file_actions_addopen(&actions, 2, files.path + "/errors", O_WRONLY | O_CREAT, 0o600)
        // The threads of the task pool block signals, and a child would inherit that.
        var attributes = posix_spawnattr_t()
        posix_spawnattr_init(&attributes)
        defer { posix_spawnattr_destroy(&attributes) }
        var none = sigset_t()
        sigemptyset(&none)
        posix_spawnattr_setsigmask(&attributes, &none)
        posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK))
        let words = ([program] + arguments).map { strdup($0) }
        let variables = environment.map { strdup("\($0)=\($1)") }
        defer { for text in words + variables { free(text) } }
        var id = pid_t()
        let code = posix_spawn(&id, program, &actions, &attributes, words + [nil], variables + [nil])
        guard code == 0 else { throw SystemError(code, "start \(program)") }
        self.id = id
    }

    deinit { stop(with: SIGKILL) }

    package var output: String { (try? String(contentsOfFile: files.path + "/output", encoding: .utf8)) ?? "" }
    package var errors: String { (try? String(contentsOfFile: files.path + "/errors", encoding: .utf8)) ?? "" }

    /// Nil while it runs. A signal gives 128 and its number, as in a shell.
    package var exitStatus: Int32? { reap(WNOHANG) }

    package func send(_ signal: Int32) { status.withLock { if $0 == nil { kill(id, signal) } } }

    /// Blocks until it has ended.
    @discardableResult
    package func stop(with signal: Int32 = SIGTERM) -> Int32? {
        send(signal)
        return reap(0)
    }

    /// Waits for its end, and gives its standard output. Throws unless it exits with `status`.
    @discardableResult
    package func finish(status expected: Int32 = 0) async throws -> String {
        try await wait { exitStatus != nil }
        guard exitStatus == expected else { throw Failure(description: "exit status \(exitStatus ?? -1): \(errors)") }
        return output
    }

    /// Polls. Throws if the program ends first, or after a minute's worth of polls. It counts polls and not time,
    /// because other tests can keep this one from running for longer than that.
    package func wait(until isReady: () async throws -> Bool) async throws {
        for pollsLeft in (0...6000).reversed() {
            let hasEnded = exitStatus != nil
            if try await isReady() { return }
            guard !hasEnded, pollsLeft > 0 else {
                throw Failure(description: "\(hasEnded ? "it ended early" : "waited in vain"): \(errors)")
            }
            try await Task.sleep(for: .milliseconds(10))
        }
    }

    private func reap(_ options: Int32) -> Int32? {
        status.withLock { status in
            var raw: Int32 = 0
            if status == nil, (try? systemCall("wait") { waitpid(id, &raw, options) }) == id {
                status = raw & 0x7f == 0 ? raw >> 8 & 0xff : 128 + raw & 0x7f
            }
            return status
        }
    }
}
