import SyncEngine
import SyncdBytes
import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel

/// One response, read into memory to be studied.
struct Sample {
    /// Of a larger document, records are taken at even steps until about this much is left.
    static let comfortableSize = 16 << 20
    static let sizeLimit = 128 << 20

    /// For NDJSON and CSV, an array of the records.
    private(set) var document = JSONLiteral.null
    private(set) var format = Mapping.Format.json
    /// What the configuration has to say about the body, because the response does not.
    private(set) var options: [YAMLText.Entry] = []
    /// What it holds that no configuration could read.
    private(set) var remarks: [String] = []
    let isThinned: Bool
    let url: HTTPURL?
    let headers: HTTPHeaders
    let hasNextLink: Bool
    private let stride: Int

    /// Whether the records are all there is, with no document around them.
    var isBare: Bool { format == .ndjson || format == .csv }

    init(_ response: Probe.Response, directory: String) throws {
        (url, headers, hasNextLink) = (response.url, response.headers, response.hasNextLink)
        isThinned = response.size > Self.comfortableSize
        stride = max(1, (response.size + Self.comfortableSize - 1) / Self.comfortableSize)
        let page = response.page
        var mapping = Mapping(loads: [], maps: [])
        mapping.encoding = try overridingCharset(of: page, directory: directory)
        let decoded = try DecodedText(page, encoding: mapping.encoding, directory: directory, cancellation: nil)
        let head = try decoded.bytes(at: 0, upTo: 2000)
        try Self.refuseWebPage(head)
        let labelled = page.format(startingWith: head)
        let plain = Mapping.Format(plainlyStarting: head)
        format = plain == .xml || plain == .csv && labelled != .ndjson ? plain ?? labelled : labelled
        mapping.format = format
        func open() throws -> PageText { try PageText(page, mapping: mapping, directory: directory, cancellation: nil) }
        switch format {
        case .csv:
            let table = try TableSample(decoded, stride: stride)
            (document, remarks) = (.array(table.records), table.remarks)
            options += table.options
        case .xml:
            try readJSON(open())
            document = UntypedValues.regular(xml: document)
        case .json, .ndjson:
            do {
                try readJSON(open())
            } catch let error as JSONError where error.isAtNaN {
                mapping.nanIsNull = true
                try readJSON(open())
                options.append(.init("nan_is_null", .word("true"), comment: "JSON has no NaN, and this feed does."))
            }
        }
        if format != labelled || format == .csv || format == .xml || format == .ndjson {
            options.insert(.init("format", format.rawValue), at: 0)
        }
    }

    private static func refuseWebPage(_ head: [UInt8]) throws(Failure) {
        let start = String(decoding: head.drop { $0 <= 0x20 }, as: UTF8.self).lowercased()
        guard start.hasPrefix("<html") || start.hasPrefix("<!doctype html") else { return }
        throw Failure(
            .badDocument, "the feed is a web page, not JSON, CSV or XML",
            hint: "Check the URL, and whether a login or a proxy answers in the server's place.")
    }

    /// Nil unless the bytes disprove what is stated. Text in a legacy charset is hardly ever valid UTF-8.
    private mutating func overridingCharset(of page: Page, directory: String) throws -> Charset? {
        func charset(given encoding: Charset?) throws -> Charset {
            try DecodedText(page, encoding: encoding, directory: directory, cancellation: nil).charset
        }
        // A byte order mark cannot be overridden.
        guard try charset(given: .windows1252) == .windows1252 else { return nil }
        let stated = try charset(given: nil)
        var (offset, isASCII, isUTF8) = (0, true, true)
        while isUTF8, case let piece = try page.body.bytes(at: offset, upTo: 1 << 18), !piece.isEmpty {
            // The last character may go on in the next piece.
            let end = piece.count < 1 << 18 ? piece.count : max(1, piece.lastIndex { !UTF8.isContinuation($0) } ?? 0)
            isASCII = isASCII && piece.allSatisfy { $0 < 0x80 }
            isUTF8 = String(validating: piece[..<end], as: UTF8.self) != nil
            offset += end
        }
        guard !isASCII, isUTF8 != (stated == .utf8) else { return nil }
        let doubt =
            isUTF8
            ? "the feed is said to be \(stated.name), but its text is UTF-8."
            : "the feed is not UTF-8. If its letters come out wrong, name another charset."
        options.append(.init("encoding", isUTF8 ? "utf-8" : "latin1", comment: EntityDraft.unsure(doubt)))
        return isUTF8 ? .utf8 : .windows1252
    }

    /// Also finds out whether the text is one document or one on each line.
    private mutating func readJSON(_ text: PageText) throws {
        var thinner = Thinner(stride: stride)
        let bytes = try thinner.thin(text)
        let reader = JSONDocument()
        defer { withExtendedLifetime(reader) {} }
        func parse(_ bytes: [UInt8]) throws -> JSONLiteral { JSONLiteral(try bytes.withSlice { try reader.read($0) }) }
        func lines() throws -> JSONLiteral {
            .array(try bytes.split(separator: 0x0a).filter { $0.contains { $0 > 0x20 } }.map { try parse(Array($0)) })
        }
        if format == .ndjson, let records = try? lines() {
            document = records
            return
        }
        do {
            document = try parse(bytes)
            if format == .ndjson { format = .json }
        } catch let error as JSONError where error.fault == .trailingText {
            do {
                (document, format) = (try lines(), .ndjson)
            } catch let inLine as JSONError where inLine.fault != .notUTF8 && !inLine.isAtNaN {
                throw error
            }
        }
    }
}
