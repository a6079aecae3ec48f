import SyncdBytes
import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// Knows the secrets of a refresh, and takes them out of text that a server may have echoed them into.
final class Redactor: Sendable {
    /// A message may quote a value cut short, so a secret's first bytes are hidden too, from this many on.
    private static let tellingLength = 6
    private static let mask = Array("[secret]".utf8)
    /// Many servers replace a cookie with each answer, and each value that is known makes every search longer.
    static let formerCookieLimit = 256

    private let secrets = Monitor((lasting: [[UInt8]](), cookies: [[UInt8]]()))

    private var known: [[UInt8]] { secrets.withLock { $0.lasting + $0.cookies } }

    func add(_ secret: String) {
        // Of "Bearer abc", a server would echo "abc", and "Bearer" is no secret.
        let words = secret.split(separator: " ", maxSplits: 1)
        let hasScheme = words.count == 2 && ["bearer", "basic", "token"].contains(words[0].lowercased())
        let bytes = Array((hasScheme ? words[1] : secret[...]).utf8)
        secrets.withLock { if !bytes.isEmpty, !$0.lasting.contains(bytes) { $0.lasting.append(bytes) } }
    }

    /// Takes all the cookies of a session, as they are now.
    func add(_ cookies: [HTTPCookie]) {
        // A value such as `1` or `en` is a preference, and hiding it would spoil every message.
        let values = cookies.map { Array($0.value.utf8) }.filter { $0.count > 3 }
        guard !values.isEmpty else { return }
        secrets.withLock {
            $0.cookies = $0.cookies.filter { !values.contains($0) }.suffix(Self.formerCookieLimit) + values
        }
    }

    func redact(_ text: String) -> String {
        let (known, bytes) = (known, Array(text.utf8))
        guard !known.isEmpty else { return text }
        var result: [UInt8] = []
        var index = 0
        while index < bytes.count {
            let ends = known.compactMap { secret -> Int? in
                let (matched, end) = Self.match(secret, in: bytes, at: index)
                if matched >= Self.tellingLength { return end }
                // A very short secret would otherwise be found inside ordinary words.
                let isWord = !Self.isLetterOrDigit(bytes, index - 1) && !Self.isLetterOrDigit(bytes, end)
                return matched == secret.count && (matched > 3 || isWord) ? end : nil
            }
            result += ends.isEmpty ? [bytes[index]] : Self.mask
            index = ends.max() ?? index + 1
        }
        return String(decoding: result, as: UTF8.self)
    }

    func redact(_ failure: Failure) -> Failure {
        Failure(failure.code, redact(failure.message), hint: failure.hint.map(redact))
    }

    func redact(_ problem: Problem) -> Problem {
        var problem = problem
        (problem.path, problem.message) = (problem.path.map(redact), redact(problem.message))
        if let key = problem.key, findsSecret(in: key.description) { problem.key = .string(redact(key.description)) }
        return problem
    }

    /// Passes on a body piece by piece. It hides only whole secrets, and none so short that it could be there by chance.
    func read(_ body: any ByteSource, _ consume: (ByteSlice) throws -> Void) throws {
        let known = known.filter { $0.count > 3 }
        // A secret that begins in a piece ends within this, however it is escaped.
        let (size, overlap) = (1 << 20, 6 * (known.map(\.count).max() ?? 0))
        let starts = known.map { $0[0] } + Array("%\\+".utf8)
        var offset = 0
        while case let bytes = try body.bytes(at: offset, upTo: size + overlap), !bytes.isEmpty {
            var (shown, index) = known.isEmpty ? (bytes, bytes.count) : ([], 0)
            while index < min(bytes.count, size) {
                let end =
                    !starts.contains(bytes[index])
                    ? nil
                    : known.compactMap { secret -> Int? in
                        let (matched, end) = Self.match(secret, in: bytes, at: index)
                        return matched == secret.count ? end : nil
                    }.max()
                if end == nil { shown.append(bytes[index]) } else { shown += Self.mask }
                index = end ?? index + 1
            }
            try shown.withSlice(consume)
            offset += index
        }
    }

    /// Whether a whole secret is in `text`, other than one so short that it could be there by chance.
    func findsSecret(in text: String) -> Bool {
        let bytes = Array(text.utf8)
        return known.contains { secret in
            secret.count >= Self.tellingLength
                && bytes.indices.contains { Self.match(secret, in: bytes, at: $0).matched == secret.count }
        }
    }

    /// The start of a server's words, as one line that is safe to show.
    func excerpt(of bytes: [UInt8], length: Int = 300) -> String {
        let scalars = redact(String(decoding: bytes, as: UTF8.self)).unicodeScalars
        let words = scalars.split { $0.properties.isWhitespace || $0.properties.generalCategory == .control }
        let line = String.UnicodeScalarView(words.joined(separator: [" "]))
        return String(String.UnicodeScalarView(line.prefix(length))) + (line.count > length ? "…" : "")
    }

    /// How many bytes of `secret` stand at `start`. A secret may itself hold what looks like an escape, such as `%25`.
    private static func match(_ secret: [UInt8], in text: [UInt8], at start: Int) -> (matched: Int, end: Int) {
        guard text[start] == secret[0] || "%\\+".utf8.contains(text[start]) else { return (0, start) }
        let plain = zip(secret, text[start...]).prefix { $0 == $1 }.count
        let escaped = matchEscaped(secret, in: text, at: start)
        return plain > escaped.matched ? (plain, start + plain) : escaped
    }

    /// Each byte may stand as itself, or escaped for a URL or for JSON.
    private static func matchEscaped(_ secret: [UInt8], in text: [UInt8], at start: Int) -> (matched: Int, end: Int) {
        var end = start
        for (matched, byte) in secret.enumerated() {
            guard end < text.count else { return (matched, end) }
            let rest = text[end...]
            func isHex(after prefix: String) -> Bool {
                guard rest.starts(with: prefix.utf8) else { return false }
                let digits = rest.dropFirst(prefix.utf8.count).prefix(2)
                return digits.count == 2 && UInt8(String(decoding: digits, as: UTF8.self), radix: 16) == byte
            }
            if isHex(after: "%") {
                end += 3
            } else if isHex(after: "%25") {
                end += 5
            } else if isHex(after: "\\u00") {
                end += 6
            } else if !isLetterOrDigit(secret, matched), rest.starts(with: [UInt8(ascii: "\\"), byte]) {
                end += 2
            } else if text[end] == byte || (byte == 0x20 && text[end] == UInt8(ascii: "+")) {
                end += 1
            } else {
                return (matched, end)
            }
        }
        return (secret.count, end)
    }

    private static func isLetterOrDigit(_ bytes: [UInt8], _ index: Int) -> Bool {
        bytes.indices.contains(index) && (bytes[index].isASCIILetter || bytes[index].isASCIIDigit)
    }
}
