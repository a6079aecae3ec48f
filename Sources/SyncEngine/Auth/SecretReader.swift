import Glibc
import SyncdModel
import SyncdPosix

/// Gets the value of a secret from a variable, a file, a pipe or a command.
struct SecretReader {
    static let sizeLimit = 64 << 10

    let environment: [String: String]
    /// The longest silence of a pipe, and the longest run of a command.
    let timeout: Duration
    let cancellation: Cancellation

    func read(_ secret: Secret) throws(Failure) -> String {
        let (raw, source): (String, String)
        switch secret {
        case .environment(let name):
            source = "the environment variable \(name)"
            guard let value = environment[name] else {
                throw Failure(
                    .credentials, "\(source) is not set",
                    hint: "While a daemon runs, it does the fetching, and so needs it in its own environment.")
            }
            raw = value
        case .file(let path): (raw, source) = (try contents(of: path), "the file \(path)")
        case .command(let words, let directory):
            let command = SecretCommand(words: words, directory: directory, reader: self)
            (raw, source) = (try command.output(), "the output of \(command.name)")
        case .credential(let name):
            source = "the credential \(name)"
            guard let directory = environment["CREDENTIALS_DIRECTORY"] else {
                throw Failure(
                    .credentials, "\(source) cannot be read, because CREDENTIALS_DIRECTORY is not set",
                    hint: "systemd sets it for a service that has LoadCredential=\(name):PATH.")
            }
            raw = try contents(of: "\(directory)/\(name)")
        }
        // Editors add a line break at the end, and some a byte order mark.
        var scalars = raw.unicodeScalars.drop { $0 == "\u{feff}" }
        while scalars.last == "\n" || scalars.last == "\r" { scalars.removeLast() }
        guard !scalars.isEmpty else { throw Failure(.credentials, "\(source) is empty") }
        guard !scalars.contains(where: { $0 == "\n" || $0 == "\r" || $0 == "\0" }) else {
            throw Failure(.credentials, "\(source) holds a line break or a NUL, which a request cannot carry")
        }
        return String(scalars)
    }

    private func contents(of path: String) throws(Failure) -> String {
        do {
            // Else a named pipe would block here, beyond the reach of cancellation.
            let file = try File(path: path, flags: O_RDONLY | O_NONBLOCK)
            let bytes = try file.readAll(limit: Self.sizeLimit) { try file.awaitInput(timeout: timeout, cancellation) }
            return String(decoding: bytes, as: UTF8.self)
        } catch let failure as Failure where failure.code == .cancelled {
            throw failure
        } catch let error as SystemError where error.code == EFBIG {
            throw Failure(.credentials, "the secret in \(path) is larger than \(Self.sizeLimit >> 10) KiB")
        } catch {
            throw Failure(
                .credentials, "a secret cannot be read: \(error)", hint: Sandbox.hint(for: path, after: error))
        }
    }
}
