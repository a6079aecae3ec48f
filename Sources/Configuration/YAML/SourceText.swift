/// The bytes of a file as UTF-8 without a byte order mark.
func decodeSource(_ bytes: [UInt8]) throws(YAMLError) -> [UInt8] {
    if bytes.starts(with: [0xff, 0xfe, 0, 0]) || bytes.starts(with: [0, 0, 0xfe, 0xff]) {
        throw YAMLError(place: .start, message: "the file is in UTF-32. Save it as UTF-8")
    }
    if bytes.starts(with: [0xff, 0xfe]) { return try decodeUTF16(bytes.dropFirst(2), isBigEndian: false) }
    if bytes.starts(with: [0xfe, 0xff]) { return try decodeUTF16(bytes.dropFirst(2), isBigEndian: true) }
    // Without a mark, UTF-16 shows in the zero half of the first character.
    if bytes.count >= 2, (bytes[0] == 0) != (bytes[1] == 0) {
        return try decodeUTF16(bytes[...], isBigEndian: bytes[0] == 0)
    }
    let text = bytes.starts(with: [0xef, 0xbb, 0xbf]) ? Array(bytes.dropFirst(3)) : bytes
    if String(validating: text, as: UTF8.self) != nil { return text }
    return try transcoded(
        text, from: UTF8.self, fault: "the file is not UTF-8. It may be Latin-1 or Windows-1252: save it as UTF-8")
}

/// YAML allows tabs on a blank line and before a comment, and libyaml does not. This makes them spaces.
func replacingIdleTabs(in text: [UInt8]) -> [UInt8] {
    let (tab, space) = (UInt8(ascii: "\t"), UInt8(ascii: " "))
    var result = text
    for line in text.split(whereSeparator: "\r\n".utf8.contains) {
        let indentation = line.prefix { $0 == tab || $0 == space }
        guard indentation.count == line.count || line[indentation.endIndex] == UInt8(ascii: "#") else { continue }
        for index in indentation.indices { result[index] = space }
    }
    return result
}

private func decodeUTF16(_ bytes: ArraySlice<UInt8>, isBigEndian: Bool) throws(YAMLError) -> [UInt8] {
    let fault = "the file starts as UTF-16, and here it is not. Save it as UTF-8"
    let units = stride(from: bytes.startIndex, to: bytes.endIndex - 1, by: 2).map {
        let unit = UInt16(bytes[$0]) | UInt16(bytes[$0 + 1]) << 8
        return isBigEndian ? unit.byteSwapped : unit
    }
    let text = try transcoded(units, from: UTF16.self, fault: fault)
    guard bytes.count.isMultiple(of: 2) else { throw YAMLError(place: Place(endOf: text[...]), message: fault) }
    return text
}

private func transcoded<Encoding: Unicode.Encoding>(
    _ units: [Encoding.CodeUnit], from encoding: Encoding.Type, fault: String
) throws(YAMLError) -> [UInt8] {
    var text: [UInt8] = []
    let failed = transcode(units.makeIterator(), from: encoding, to: UTF8.self, stoppingOnError: true) {
        text.append($0)
    }
    if failed { throw YAMLError(place: Place(endOf: text[...]), message: fault) }
    return text
}

extension Place {
    /// The place just after this much UTF-8.
    init(endOf text: ArraySlice<UInt8>) {
        let newline = UInt8(ascii: "\n")
        let lastLine = text.reversed().prefix { $0 != newline }
        self.init(line: text.count { $0 == newline } + 1, column: lastLine.count { $0 & 0xc0 != 0x80 } + 1)
    }
}
