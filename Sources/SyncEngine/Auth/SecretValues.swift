import SyncdModel
import SyncdPosix

/// The secrets of one refresh. Each is read at its start, and those from commands again after a 401.
final class SecretValues: Sendable {
    struct Reading: Sendable {
        fileprivate(set) var values: [Secret: String] = [:]
        /// How often the commands have been run again.
        fileprivate var number = 0

        subscript(content: Setting.Content) -> String {
            content.template.filled { $0.secret.flatMap { values[$0] } ?? "" }
        }
    }

    private let reader: SecretReader
    private let redactor: Redactor
    private let reading: Monitor<Reading>

    /// `redactor` learns of each.
    init(_ secrets: [Secret], reader: SecretReader, redactor: Redactor) throws(Failure) {
        (self.reader, self.redactor, reading) = (reader, redactor, Monitor(Reading()))
        try reading.withLock { (reading: inout Reading) throws(Failure) in
            try read(secrets.withoutRepeats(), into: &reading)
        }
    }

    var current: Reading { reading.withLock { $0 } }

    /// Gives false if there is none. Threads that were refused with the same values share one run.
    func runCommandsAgain(after refused: Reading) throws(Failure) -> Bool {
        let commands = refused.values.keys.filter { if case .command = $0 { true } else { false } }
        try reading.withLock { (reading: inout Reading) throws(Failure) in
            guard reading.number == refused.number else { return }
            reading.number += 1
            try read(Array(commands), into: &reading)
        }
        return !commands.isEmpty
    }

    private func read(_ secrets: [Secret], into reading: inout Reading) throws(Failure) {
        for secret in secrets {
            do {
                let value = try reader.read(secret)
                redactor.add(value)
                reading.values[secret] = value
            } catch {
                throw redactor.redact(error)
            }
        }
    }
}
