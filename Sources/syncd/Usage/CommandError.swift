import Glibc
import SyncdConfiguration
import SyncdModel
import SyncdPosix
import SyncdQueryServer
import SyncdRuntime

enum ExitStatus: Int32, CaseIterable {
    case done, failed, wrongUse, partial

    var meaning: String {
        switch self {
        case .done: "Done"
        case .failed: "Failed"
        case .wrongUse: "Wrong usage, query or configuration"
        case .partial: "Done, but records were rejected or deletions denied"
        }
    }

    /// Other threads may still be inside a library, so its exit handlers must not run. Nothing is buffered.
    func exit() -> Never { _exit(rawValue) }
}

/// How a command ends when it cannot go on.
struct CommandError: Error {
    let status: ExitStatus
    private(set) var lines: [String]
    var hint: String?
    /// Whether each line starts with its own place, as editors expect.
    private var isLocated = false

    init(_ status: ExitStatus, _ message: String, hint: String? = nil) {
        (self.status, lines, self.hint) = (status, [message], hint)
    }

    init(_ error: any Error) {
        switch error {
        case let error as CommandError:
            self = error
        case let errors as ConfigurationErrors:
            self.init(.wrongUse, "")
            (lines, isLocated) = (errors.lines, true)
        case let failure as Failure:
            self.init(RequestError(failure))
        case let error as RequestError:
            let isWrongUse = [300, 400, 404, 406, 414, 416, 422].contains(error.kind.status)
            let message = error.message + (error.details.map { " (\($0))" } ?? "")
            self.init(isWrongUse ? .wrongUse : .failed, message, hint: error.hint)
        case let error as SystemError where error.code == EPIPE:
            self.init(.done, "")
            lines = []
        default:
            self.init(.failed, "\(error)")
        }
    }

    static func usage(_ message: String, hint: String? = nil) -> CommandError {
        CommandError(.wrongUse, message, hint: hint)
    }

    /// For a log, or for an answer on the socket.
    var summary: String { lines.joined(separator: "; ") + (hint.map { ". \($0)" } ?? "") }

    func exit() -> Never {
        for line in lines { Console.tell(isLocated ? line : "syncd: \(line)", level: .error) }
        for line in hint?.split(separator: "\n", omittingEmptySubsequences: false) ?? [] {
            Console.tell(String(line), level: .error)
        }
        status.exit()
    }
}
