import SyncdBytes
import SyncdModel

/// `*` and `%` match any run and `_` one character, unless a backslash stands before them.
/// SQLite's own `LIKE` cannot mind case, folds only ASCII, and stops at a NUL.
package struct LikePattern: TextTest {
    package static let lengthLimit = 4096

    private enum Token: Equatable {
        case anyRun, anyCharacter
        case character(Unicode.Scalar)
    }

    package private(set) var prefix: [UInt8] = []
    private var tokens: [Token] = []
    private let foldsCase: Bool

    package init(_ pattern: String, foldsCase: Bool) throws(Failure) {
        try Self.checkLength(of: pattern)
        self.foldsCase = foldsCase
        var isPrefix = !foldsCase
        var rest = pattern.unicodeScalars[...]
        while var scalar = rest.popFirst() {
            if scalar == "*" || scalar == "%" || scalar == "_" {
                tokens.append(scalar == "_" ? .anyCharacter : .anyRun)
                isPrefix = false
                continue
            }
            if scalar == "\\" {
                guard let escaped = rest.popFirst() else {
                    throw Failure(.badPattern, "a pattern cannot end in a backslash", hint: #"Write one as \\."#)
                }
                scalar = escaped
            }
            tokens.append(.character(foldsCase ? scalar.folded : scalar))
            if isPrefix { prefix += scalar.utf8 }
        }
    }

    static func checkLength(of pattern: String) throws(Failure) {
        guard pattern.utf8.count <= Self.lengthLimit else {
            throw Failure(.badPattern, "a pattern may have \(Self.lengthLimit) bytes at most")
        }
    }

    package func matches(_ text: ByteSlice, pause: () throws -> Void) rethrows -> Bool {
        var (token, position, steps) = (0, 0, 0)
        // Only the last run ever needs to take more.
        var retry: (token: Int, position: Int)?
        while position < text.count {
            steps += 1
            if steps & 0xfffff == 0 { try pause() }
            if token < tokens.count, tokens[token] == .anyRun {
                token += 1
                if token == tokens.count { return true }
                retry = (token, position)
                continue
            }
            let (character, next) = text.character(at: position)
            if token < tokens.count,
                tokens[token] == .anyCharacter || tokens[token] == .character(foldsCase ? character.folded : character)
            {
                (token, position) = (token + 1, next)
            } else if let earlier = retry {
                (token, position) = (earlier.token, text.character(at: earlier.position).next)
                retry = (token, position)
            } else {
                return false
            }
        }
        return tokens[token...].allSatisfy { $0 == .anyRun }
    }
}
