import SyncdBytes
import SyncdModel

extension Page {
    private static let ndjsonEndings = ["ndjson", "jsonl", "jsonlines", "json-lines", "ldjson"]

    private var typeParts: [Substring] {
        (contentType ?? "").lowercased().filter { $0 != " " && $0 != "\t" && $0 != "\"" }.split(separator: ";")
    }

    /// What the server says, in lower case.
    var charsetName: String? {
        typeParts.first { $0.hasPrefix("charset=") }.map { String($0.dropFirst("charset=".count)) }
    }

    /// By the content type, then the extension. JSON is often mislabelled, so text that starts like it stays JSON.
    package func format(startingWith head: [UInt8]) -> Mapping.Format {
        let (type, path) = (typeParts.first ?? "", path.lowercased())
        if Self.ndjsonEndings.contains(where: { type.hasSuffix($0) || path.hasSuffix(".\($0)") }) { return .ndjson }
        if type.hasSuffix("json") || head.first(where: { $0 > 0x20 }).map("{[".utf8.contains) == true { return .json }
        if ["csv", "tsv", "-separated-values"].contains(where: type.hasSuffix) { return .csv }
        if ["/xml", "+xml"].contains(where: type.hasSuffix) { return .xml }
        if [".csv", ".tsv"].contains(where: path.hasSuffix) { return .csv }
        return [".xml", ".rss", ".atom"].contains(where: path.hasSuffix) ? .xml : .json
    }
}

extension Mapping.Format {
    /// What a text plainly is, going by its start. NDJSON counts as JSON, and HTML as XML.
    package init?(plainlyStarting head: [UInt8]) {
        let packed = head.filter { $0 > 0x20 }
        let lines = head.split { $0 == 0x0a || $0 == 0x0d }
        if Self.opensJSON(head[...]) {
            self = .json
        } else if packed.first == UInt8(ascii: "<"),
            ["<?", "<!", "</", "/>", "=\"", "<html"].contains(where: { packed.firstRange(of: $0.utf8) != nil })
        {
            self = .xml
        } else if lines.count > 1, packed.first.map("{[".utf8.contains) == false,
            CSVHeader.delimiters.contains(where: { mark in lines.count { $0.contains(mark) } > 1 }),
            // JSON below a comment has commas on its lines too.
            !lines.contains(where: { Self.opensJSON(head[$0.startIndex...]) })
        {
            self = .csv
        } else {
            return nil
        }
    }

    private static func opensJSON(_ text: ArraySlice<UInt8>) -> Bool {
        ["{\"", "{}", "[{", "[[", "[\"", "[]"].contains { text.lazy.filter { $0 > 0x20 }.starts(with: $0.utf8) }
    }

    var shown: String { rawValue.uppercased() }

    /// For a body that is plainly not of this format.
    func mismatch(with head: [UInt8]) -> Failure? {
        guard let found = Self(plainlyStarting: head), found != (self == .ndjson ? .json : self) else { return nil }
        let what = found == .xml ? "an HTML or XML page" : found.shown
        return Failure(
            .badDocument, "the body is \(what), not \(shown): \(head.withSlice { $0.jsonExcerpt(limit: 200) })",
            hint: "If that is the feed, set `format: \(found.rawValue)`. "
                + "If not, check the URL, and whether a login or a proxy answers in the server's place.")
    }
}
