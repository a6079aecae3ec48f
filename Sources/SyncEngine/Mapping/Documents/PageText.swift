import SyncdBytes
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// The body of a page as the text that the mapper scans, and what to tell the user when that is not JSON.
/// XML has been turned into JSON. CSV is as it came, for a `CSVTable` to read.
package final class PageText: ByteSource {
    package let format: Mapping.Format
    package let decoded: DecodedText
    /// Of an XML document.
    let rootName: String?
    private let text: any ByteSource
    private let cancellation: Cancellation?

    /// `prefixedNames` are the names such as `dc:creator` that paths will read.
    package init(
        _ page: Page, mapping: Mapping, prefixedNames: Set<String> = [], directory: String, cancellation: Cancellation?
    ) throws {
        decoded = try DecodedText(page, encoding: mapping.encoding, directory: directory, cancellation: cancellation)
        format = try mapping.format ?? page.format(startingWith: decoded.bytes(at: 0, upTo: 256))
        let xml = format == .xml ? try XMLText(decoded, prefixedNames: prefixedNames, directory: directory) : nil
        rootName = xml?.rootName
        if let xml {
            text = xml
        } else {
            text = mapping.nanIsNull && format != .csv ? StagedText(NaNFilter(decoded), directory: directory) : decoded
        }
        self.cancellation = cancellation
    }

    package var isNDJSON: Bool { format == .ndjson }
    /// Whether paths read it as a `LooseTree`.
    var isLoose: Bool { format == .xml }

    package func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) throws {
        if cancellation?.isCancelled == true { throw Failure.refreshCancelled }
        try text.read(at: offset, upTo: limit, into: &buffer)
    }

    /// The start of the text from `offset`, for a message.
    func excerpt(at offset: Int) -> String {
        let bytes = format == .xml ? try? decoded.bytes(at: 0, upTo: 2000) : try? bytes(at: offset, upTo: 2000)
        return (bytes ?? []).withSlice { $0.jsonExcerpt(limit: 200) }
    }

    package func failure(for error: JSONError) -> Failure {
        let head = (try? bytes(at: 0, upTo: 2000)) ?? []
        if error.line == 1 || head.first(where: { $0 > 0x20 }) == UInt8(ascii: "<"), format != .xml,
            let mismatch = format.mismatch(with: head)
        {
            return mismatch
        }
        if head.starts(with: [0x1f, 0x8b]) {
            return Failure(.badDocument, "the body is compressed with gzip, though nothing says so")
        }
        let format = format.shown
        switch error.fault {
        case .notUTF8: return decoded.failure(at: error.place)
        case _ where decoded.charset != .utf8 && error.found.first == 0xff: return decoded.failure(at: error.place)
        case _ where error.isAtNaN:
            let hint = "To read a bare NaN or Infinity as null, set `nan_is_null: true`."
            return Failure(.badDocument, "the body is not valid \(format): \(error)", hint: hint)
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
