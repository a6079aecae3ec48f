/// JSON escapes a character past U+FFFF as two halves, `\ud83d\ude00`, which libyaml refuses. This gives the text with
/// YAML's `\U0001F600` in their place, and spaces after the closing quote so that all else keeps its column.
func joiningSurrogatePairs(in text: [UInt8]) throws(YAMLError) -> [UInt8] {
    guard zip(text, text.dropFirst()).contains(where: { $0 == UInt8(ascii: "\\") && $1 == UInt8(ascii: "u") }) else {
        return text
    }
    let source = Array(String(decoding: text, as: UTF8.self).unicodeScalars)
    func encoded(_ scalars: [Unicode.Scalar]) -> [UInt8] { Array(String(String.UnicodeScalarView(scalars)).utf8) }

    // Only in double quotes is a pair an escape. To find those, parse a copy in which every pair is harmless.
    var masked = source
    for index in source.indices where pair(in: source, at: index) != nil {
        (masked[index + 2], masked[index + 8]) = ("1", "1")
    }
    let parser = YAMLParser(encoded(masked))
    var result: [Unicode.Scalar] = []
    var depth = 0
    while depth <= YAMLNode.depthLimit, let event = try parser.next() {
        switch event.kind {
        case .listStart, .mappingStart: depth += 1
        case .collectionEnd: depth -= 1
        case .scalar(_, .doubleQuoted) where event.span.upperBound <= source.count:
            var index = result.count
            while index < event.span.upperBound {
                if index >= event.span.lowerBound, let code = pair(in: source, at: index) {
                    let digits = String(code, radix: 16)
                    result += ("\\U" + String(repeating: "0", count: 8 - digits.count) + digits).unicodeScalars
                    index += 12
                } else {
                    let end = min(index + (source[index] == "\\" ? 2 : 1), event.span.upperBound)
                    result += source[index..<end]
                    index = end
                }
            }
            result += repeatElement(" ", count: index - result.count)
        default: break
        }
    }
    return encoded(result + (depth == 0 ? source : masked)[result.count...])
}

private func pair(in text: [Unicode.Scalar], at index: Int) -> UInt32? {
    func half(at start: Int, in range: ClosedRange<UInt32>) -> UInt32? {
        guard start + 6 <= text.count, text[start] == "\\", text[start + 1] == "u",
            let unit = UInt32(String(String.UnicodeScalarView(text[start + 2..<start + 6])), radix: 16)
        else { return nil }
        return range.contains(unit) ? unit - range.lowerBound : nil
    }
    guard let high = half(at: index, in: 0xd800...0xdbff), let low = half(at: index + 6, in: 0xdc00...0xdfff) else {
        return nil
    }
    return 0x10000 + high << 10 + low
}
