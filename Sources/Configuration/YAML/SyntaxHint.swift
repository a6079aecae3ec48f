/// What to do about one of libyaml's errors, where its own words do not say. It quotes nothing from the text.
func syntaxHint(for message: String, at place: Place, in text: [UInt8]) -> String? {
    // libyaml often notices a fault only on the next line that has something on it.
    let lines = text.split(separator: UInt8(ascii: "\n"), maxSplits: place.line, omittingEmptySubsequences: false)
        .prefix(place.line).map { String(decoding: $0, as: UTF8.self) }
    let line = lines.last ?? ""
    let nearby = [lines.dropLast().last { !$0.allSatisfy(\.isWhitespace) } ?? "", line]
    let indentation = line.unicodeScalars.prefix(while: \.properties.isWhitespace)
    let character = line.unicodeScalars.dropFirst(place.column - 1).first

    if indentation.contains("\t") || character == "\t" { return "YAML does not allow a tab here: indent with spaces" }
    if nearby.contains(where: { $0.contains("\u{a0}") }) {
        return "There is a no-break space on this line or the one before. Use ordinary spaces"
    }
    if line.hasPrefix("```") { return "Remove the Markdown fence" }
    if (lines.prefix(1) + nearby).contains(where: { $0.drop(while: \.isWhitespace).hasPrefix("//") }) {
        return "A comment starts with `#`, not `//`"
    }
    if message.contains("escape") { return "Put text that has backslashes in single quotes" }
    if message.contains("mapping values") {
        return "Check the indentation, and put quotes around a value that holds a colon and a space"
    }
    if message.contains("an alias") || message.contains("any token")
        || character.map("[{,.".unicodeScalars.contains) == true
    {
        return "Put quotes around a value that holds brackets or braces, or starts with one of * @ % , `"
    }
    return message.contains("block") ? "Check the indentation" : nil
}
