import SyncdBytes
import SyncdHashing

/// A tree of bytes, whose encoding tells any two trees apart.
enum Term: Hashed {
    case bytes([UInt8])
    case list([Term])

    static func text(_ text: String) -> Term { .bytes(Array(text.utf8)) }

    static func of(_ parts: any Hashed...) -> Term { .list(parts.map(\.term)) }

    var term: Term { self }

    /// The same list, followed by those of the options that are set. A feed that sets none keeps its digest.
    func adding(_ options: KeyValuePairs<String, (any Hashed)?>) -> Term {
        let added = options.compactMap { name, value in value.map { Term.of(name, $0) } }
        guard !added.isEmpty else { return self }
        return .of("options", self, added)
    }

    var digest: UInt64 {
        var buffer = ByteBuffer()
        write(to: &buffer)
        return Digest.of(buffer.slice)
    }

    private func write(to buffer: inout ByteBuffer) {
        switch self {
        case .bytes(let bytes):
            buffer.appendCount(bytes.count * 2)
            buffer.append(bytes)
        case .list(let terms):
            buffer.appendCount(terms.count * 2 + 1)
            for term in terms { term.write(to: &buffer) }
        }
    }
}

protocol Hashed {
    var term: Term { get }
}

extension String: Hashed { var term: Term { .text(self) } }
extension Int: Hashed { var term: Term { .text(String(self)) } }
extension Bool: Hashed { var term: Term { .text(self ? "1" : "") } }
extension Array: Hashed where Element: Hashed { var term: Term { .list(map(\.term)) } }
extension Optional: Hashed where Wrapped: Hashed { var term: Term { .list(map { [$0.term] } ?? []) } }

extension Bool {
    /// For `Term.adding`.
    var ifSet: Bool? { self ? true : nil }
}

extension Array {
    var ifSet: Self? { isEmpty ? nil : self }
}
