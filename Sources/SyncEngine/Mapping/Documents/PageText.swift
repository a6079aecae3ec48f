import SyncdBytes
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// The body of a page as UTF-8, and what to tell the user when it is not JSON.
package final class PageText: ByteSource {
    package let isNDJSON: Bool
    /// What the `charset` says, if syncd knows that name.
    package let statedEncoding: Mapping.Encoding?
    private let text: UTF8Source
    private let charset: String?
    private let cancellation: Cancellation?

    private static let ndjsonSuffixes = ["ndjson", "jsonl", "jsonlines", "json-lines", "ldjson"]

    package init(_ page: Page, mapping: Mapping, cancellation: Cancellation?) throws {
        let parts = (page.contentType ?? "").lowercased().filter { $0 != " " && $0 != "\t" && $0 != "\"" }
            .split(separator: ";")
        let charset = parts.first { $0.hasPrefix("charset=") }.map { String($0.dropFirst("charset=".count)) }
        statedEncoding = charset.flatMap(Mapping.Encoding.init(named:))
        let isLatin1 = (mapping.encoding ?? statedEncoding) == .latin1
        let path = page.path.lowercased()
        isNDJSON =
            mapping.format.map { $0 == .ndjson }
            ?? Self.ndjsonSuffixes.contains { parts.first?.hasSuffix($0) == true || path.hasSuffix(".\($0)") }
        text = try UTF8Source(page.body, assumed: isLatin1 ? .windows1252 : .utf8)
        self.charset = charset
        self.cancellation = cancellation
    }

    package func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) throws {
        if cancellation?.isCancelled == true { throw Failure.refreshCancelled }
        try text.read(at: offset, upTo: limit, into: &buffer)
    }

    /// The start of the text from `offset`, for a message.
    func excerpt(at offset: Int) -> String {
        ((try? bytes(at: offset, upTo: 2000)) ?? []).withSlice { $0.jsonExcerpt(limit: 200) }
    }

    func failure(for error: JSONError) -> Failure {
        let head = (try? bytes(at: 0, upTo: 2000)) ?? []
        let format = isNDJSON ? "NDJSON" : "JSON"
        if head.first(where: { $0 > 0x20 }) == UInt8(ascii: "<") {
            return Failure(
                .badDocument, "the body is an HTML or XML page, not \(format): \(excerpt(at: 0))",
                hint: "Check the URL, and whether a login or a proxy answers in the server's place.")
        }
        if head.starts(with: [0x1f, 0x8b]) {
            return Failure(.badDocument, "the body is compressed with gzip, though nothing says so")
        }
        switch error.fault {
        case .notUTF8 where text.encoding == .utf8:
            let hint =
                charset.flatMap { statedEncoding != nil || $0.hasPrefix("utf") || $0 == "us-ascii" ? nil : $0 }.map {
                    name in
                    "syncd reads UTF-8, UTF-16 and `encoding: latin1`, not the charset \(name.withSlice(\.quoted))."
                } ?? "If the feed is Latin-1 or Windows-1252, set `encoding: latin1`."
            return Failure(.badDocument, "the body is not UTF-8: \(error)", hint: hint)
        case _ where text.encoding != .utf8 && error.found.first == 0xff:
            return Failure(.badDocument, "the body is not valid UTF-16 at \(error.place)")
        case .tooDeep, .tooLarge:
            return Failure(.badDocument, "the body passes a limit: \(error)")
        case .cut:
            return Failure(.badDocument, "the body is cut short: the \(format) ends unexpectedly at \(error.place)")
        case .trailingText where !isNDJSON && error.line > 1 && error.column == 1:
            let hint = "If each line is a record, set `format: ndjson`."
            return Failure(.badDocument, "the body is not valid JSON: \(error)", hint: hint)
        case .lineBreak where error.line == 1:
            let hint = "If the body is one document, set `format: json`."
            return Failure(.badDocument, "the body is not valid NDJSON: \(error)", hint: hint)
        case .expectedValue where error.line == 1 && error.column == 1:
            return Failure(.badDocument, "the body is not \(format): \(error). It starts: \(excerpt(at: 0))")
        default:
            return Failure(.badDocument, "the body is not valid \(format): \(error)")
        }
    }
}
