import SyncdBytes
import SyncdJSONStream

extension Scalar {
    /// For a member that says yes by holding anything, such as a tombstone: null, no text, or a spelling of false.
    package var saysNo: Bool { kind == .null || text.trimmed.isEmpty || truth == false }

    /// The boolean that it spells, if any.
    package var truth: Bool? {
        if kind == .boolean { return text.count == 4 }
        if kind == .number {
            guard let (value, isExact) = DecimalNumber(text)?.scaled(), isExact, value == 0 || value == 1 else {
                return nil
            }
            return value == 1
        }
        var cursor = TextCursor(text.trimmed)
        let isTrue = cursor.take(word: "true") || cursor.take(word: "yes") || cursor.take(word: "y") || cursor.take("1")
        guard
            isTrue || cursor.take(word: "false") || cursor.take(word: "no") || cursor.take(word: "n")
                || cursor.take("0")
        else { return nil }
        return cursor.isAtEnd ? isTrue : nil
    }
}
