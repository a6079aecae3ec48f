/// What to do about one of libyaml's errors, where its own words do not say. It quotes nothing from the text.
func syntaxHint(for message: String, at place: Place, in text: [UInt8]) -> String? {
    let lines = text.split(separator: UInt8(ascii: "\n"), maxSplits: place.line, omittingEmptySubsequences: false)
    let line = lines.dropFirst(place.line - 1).first.map { String(decoding: $0, as: UTF8.self) } ?? ""
    let indentation = line.unicodeScalars.prefix(while: \.properties.isWhitespace)
    let character = line.unicodeScalars.dropFirst(place.column - 1).first

    if indentation.contains("\t") || character == "\t" { return "YAML does not allow a tab here: indent with spaces" }
    if indentation.contains("\u{a0}") { return "The line is indented with no-break spaces: use ordinary ones" }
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
