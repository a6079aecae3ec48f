import Glibc
import SyncdBytes
import SyncdCPosix
import SyncdModel
import SyncdPosix

/// Runs the program of a `{command: …}` secret, without a shell or input.
struct SecretCommand {
    let words: [String]
    let directory: String
    let reader: SecretReader

    /// Its arguments stay out of messages, since one may be a secret.
    var name: String { "the command `\(words.first ?? "")`" }

    func output() throws(Failure) -> String {
        let ending: (status: Int32, output: [UInt8], errors: [UInt8])
        do {
            ending = try run()
        } catch {
            throw error as? Failure ?? Failure(.credentials, "a secret cannot be read: \(error)")
        }
        let output = String(decoding: ending.output, as: UTF8.self)
        guard ending.status != 0 else { return output }
        let redactor = Redactor()
        for line in output.split(whereSeparator: \.isNewline) { redactor.add(String(line)) }
        let (signal, said) = (ending.status & 0x7f, redactor.excerpt(of: ending.errors))
        let how = signal == 0 ? "exited with status \(ending.status >> 8 & 0xff)" : "was ended by signal \(signal)"
        throw Failure(.credentials, "\(name) \(how)" + (said.isEmpty ? "" : ": \(said)"))
    }

    private func run() throws -> (status: Int32, output: [UInt8], errors: [UInt8]) {
        let arguments = words.map { strdup($0) }
        let variables = reader.environment.map { strdup("\($0)=\($1)") }
        defer { for text in arguments + variables { free(text) } }
        var ends: [Int32] = [-1, -1]
        let child = try systemCall("run \(name)") {
            syncd_spawn(arguments + [nil], variables + [nil], directory, &ends)
        }
        var pipes: [File?] = ends.map { File(owning: $0, name: name) }
        var texts: [[UInt8]] = [[], []]
        var status: Int32 = 0
        var hasEnded = false
        defer {
            if !hasEnded {
                kill(-child, SIGKILL)
                _ = try? systemCall("wait for \(name)") { waitpid(child, &status, 0) }
            }
        }
        let deadline = ContinuousClock.now + reader.timeout
        // Its end counts and not that of its pipes, which an agent that it started may keep open.
        while true {
            if !hasEnded { hasEnded = try systemCall("wait for \(name)") { waitpid(child, &status, WNOHANG) } != 0 }
            let hasRead = try read(&pipes, into: &texts, waitingMilliseconds: hasEnded ? 0 : 10)
            if hasEnded, !hasRead { return (status, texts[0], texts[1]) }
            guard !reader.cancellation.isCancelled else { throw Failure.refreshCancelled }
            guard .now < deadline else {
                throw Failure(.credentials, "\(name) timed out", hint: "If it is only slow, raise `timeout`.")
            }
        }
    }

    /// Gives whether anything came. A pipe that has ended becomes nil.
    private func read(_ pipes: inout [File?], into texts: inout [[UInt8]], waitingMilliseconds wait: Int32) throws
        -> Bool
    {
        var watched = pipes.map { pollfd(fd: $0?.descriptor ?? -1, events: Int16(POLLIN), revents: 0) }
        guard try systemCall("read \(name)", { poll(&watched, 2, wait) }) > 0 else { return false }
        for index in pipes.indices where watched[index].revents != 0 {
            var piece = ByteBuffer()
            try pipes[index]?.readNext(into: &piece)
            if piece.isEmpty { pipes[index] = nil }
            if texts[index].count <= SecretReader.sizeLimit { texts[index] += piece.slice.array }
        }
        guard texts[0].count <= SecretReader.sizeLimit else {
            throw Failure(.credentials, "\(name) prints more than \(SecretReader.sizeLimit) bytes")
        }
        return true
    }
}
