import SyncdBytes
import SyncdModel

/// `*` and `%` match any run and `_` one character, unless a backslash stands before them.
/// SQLite's own `LIKE` cannot mind case, folds only ASCII, and stops at a NUL.
package final class LikePattern: TextTest {
    package static let lengthLimit = 4096

    private enum Token: Equatable {
        case anyRun, anyCharacter
        case character(Unicode.Scalar)
    }

    package let prefix: [UInt8]
    private let tokens: [Token]
    private let foldsCase: Bool
    private let isASCII: Bool

    package init(_ pattern: String, foldsCase: Bool) throws(Failure) {
        try Self.checkLength(of: pattern)
        self.foldsCase = foldsCase
        var (prefix, tokens, isPrefix) = ([UInt8](), [Token](), !foldsCase)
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
        (self.prefix, self.tokens, isASCII) = (prefix, tokens, pattern.utf8.allSatisfy { $0 < 0x80 })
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
            if steps & 0xffff == 0 { try pause() }
            if token < tokens.count, tokens[token] == .anyRun {
                token += 1
                if token == tokens.count { return true }
                position = firstChance(for: tokens[token], in: text, from: position)
                retry = (token, position)
                continue
            }
            let (character, next) = text.character(at: position)
            if token < tokens.count, takes(tokens[token], character) {
                (token, position) = (token + 1, next)
            } else if let earlier = retry {
                token = earlier.token
                position = firstChance(for: tokens[token], in: text, from: text.character(at: earlier.position).next)
                retry = (token, position)
            } else {
                return false
            }
        }
        return tokens[token...].allSatisfy { $0 == .anyRun }
    }

    @inline(__always) private func takes(_ token: Token, _ character: Unicode.Scalar) -> Bool {
        guard case .character(let wanted) = token else { return true }
        guard foldsCase, character.isASCII || !isASCII || character.foldsToASCII else { return character == wanted }
        return character.folded == wanted
    }

    /// Passes over the bytes at which an ASCII token cannot match, without decoding them.
    @inline(__always) private func firstChance(for token: Token, in text: ByteSlice, from start: Int) -> Int {
        guard case .character(let wanted) = token, wanted.isASCII else { return start }
        let (small, capital) = (UInt8(wanted.value), UInt8((foldsCase ? wanted.capital : wanted).value))
        let bytes = text.unsafeBytes
        var position = start
        // From 0xc4 on, a byte may begin a letter that folds to ASCII.
        while position < bytes.count, bytes[position] != small, bytes[position] != capital, bytes[position] < 0xc4 {
            position &+= 1
        }
        return position
    }
}
