import Glibc
import SyncdPosix

enum Program {
    /// Starts one that the `PATH` leads to, and gives its process. `streams` become its input, output and error.
    /// In a group of its own, it outlasts the Ctrl+C that ends this command.
    static func start(
        _ words: [String], environment: [String: String] = ThisProcess.environment, streams: [File],
        inOwnGroup: Bool = false
    ) throws(SystemError) -> pid_t {
        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        defer { posix_spawn_file_actions_destroy(&actions) }
        for (number, file) in streams.enumerated() {
            posix_spawn_file_actions_adddup2(&actions, file.descriptor, Int32(number))
        }
        var attributes = posix_spawnattr_t()
        posix_spawnattr_init(&attributes)
        defer { posix_spawnattr_destroy(&attributes) }
        // It would inherit the signals that this process holds back, and be deaf to them.
        var none = sigset_t()
        sigemptyset(&none)
        posix_spawnattr_setsigmask(&attributes, &none)
        posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK | (inOwnGroup ? POSIX_SPAWN_SETPGROUP : 0)))
        let arguments: [UnsafeMutablePointer<CChar>?] = words.map { strdup($0) }
        let variables: [UnsafeMutablePointer<CChar>?] = environment.map { strdup("\($0)=\($1)") }
        defer { for text in arguments + variables { free(text) } }
        var process: pid_t = 0
        let code = withExtendedLifetime(streams) {
            posix_spawnp(&process, words[0], &actions, &attributes, arguments + [nil], variables + [nil])
        }
        guard code == 0 else { throw SystemError(code, "run \(words[0])") }
        return process
    }
}
