import SyncdBytes

/// A few words that text is compared with, byte for byte.
package struct WordList: ~Copyable {
    private var bytes = ByteBuffer()
    private var ends = PlainArray<Int>()

    package init(_ words: [String]) {
        for word in words {
            bytes.append(word)
            ends.append(bytes.count)
        }
    }

    package var isEmpty: Bool { ends.count == 0 }

    /// The list's own copy of the word.
    package func find(_ text: ByteSlice) -> ByteSlice? { first { $0 == text } }

    /// Also ignores spaces around the list's words.
    func findIgnoringCase(_ text: ByteSlice) -> ByteSlice? {
        if let word = first(where: { $0.trimmed.elementsEqual(text) { $0.lowercasedASCII == $1.lowercasedASCII } }) {
            return word
        }
        // A change of case can make a character up to three times as long.
        guard text.count <= bytes.count * 3, text.contains(where: { $0 >= 0x80 }) else { return nil }
        let folded = text.string.uppercased().lowercased()
        return first { $0.trimmed.string.uppercased().lowercased() == folded }
    }

    @inline(__always) private func first(where isWanted: (ByteSlice) -> Bool) -> ByteSlice? {
        var start = 0
        for index in 0..<ends.count {
            let word = bytes.slice.part(start..<ends[index])
            if isWanted(word) { return word }
            start = ends[index]
        }
        return nil
    }
}
