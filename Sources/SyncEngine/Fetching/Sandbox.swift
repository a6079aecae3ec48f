import Glibc
import SyncdPosix

/// What the shipped units keep a service from seeing.
enum Sandbox {
    private static let hidden = ["/home", "/root", "/run/user", "/tmp", "/var/tmp"]

    /// For a file that could not be opened, though it may well be there.
    static func hint(for path: String, after error: any Error) -> String? {
        guard ThisProcess.variable("INVOCATION_ID") != nil, let code = (error as? SystemError)?.code,
            code == ENOENT || code == EACCES, let directory = hidden.first(where: { path.hasPrefix($0 + "/") })
        else { return nil }
        return "The sandbox of syncd's systemd units hides \(directory). Move the file, for example to /srv."
    }
}
