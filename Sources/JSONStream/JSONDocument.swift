import SyncdBytes

/// Reads one value that is in memory whole. It can be used again and again, and then allocates nothing.
package final class JSONDocument {
    @exclusivity(unchecked) private var text = ByteBuffer()
    @exclusivity(unchecked) private var scanner = Scanner()

    package init() {}

    /// Copies the bytes. The value is valid while this document lives and reads nothing else.
    package func read(_ bytes: ByteSlice, keeping names: NameTable = .all) throws(JSONError) -> JSONValue {
        guard bytes.count <= JSONLimits.valueBytes else { throw JSONError(.tooLarge, at: 0, in: ArraySource([0])) }
        text.removeAll()
        text.append(bytes)
        text.pad(withZeros: Tokens.padding)
        let tokens = Tokens(text: text.unsafeStart)
        scanner.begin(depth: 0, notesValues: true)
        _ = tokens.skipSpace(&scanner.position)
        guard scanner.position < text.count else { throw error(.empty, at: 0) }
        if case .failed(let fault) = scanner.scan(tokens.text, count: text.count, isAll: true, names: names.lookup) {
            throw error(fault, at: scanner.position)
        }
        _ = tokens.skipSpace(&scanner.position)
        guard scanner.position == text.count else { throw error(.trailingText, at: scanner.position) }
        return scanner.root(in: tokens.text)
    }

    func error(_ fault: JSONFault, at offset: Int) -> JSONError {
        JSONError(fault, at: offset, in: ArraySource(text.slice.array))
    }
}
