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

    /// For NDJSON, an array of its lines.
    private(set) var document = JSONLiteral.null
    private(set) var isNDJSON = false
    /// What the configuration has to say because the response does not.
    private(set) var format: Mapping.Format?
    private(set) var encoding: Mapping.Encoding?
    let isThinned: Bool
    let url: HTTPURL?
    let headers: HTTPHeaders
    let hasNextLink: Bool

    init(_ response: Probe.Response) throws {
        let (page, size) = (response.page, response.size)
        (url, headers, hasNextLink) = (response.url, response.headers, response.hasNextLink)
        isThinned = size > Self.comfortableSize
        do {
            // Whatever the server says: Latin-1 beyond ASCII is hardly ever valid UTF-8.
            try read(page, size: size, as: .utf8)
        } catch let error as JSONError where error.fault == .notUTF8 {
            try read(page, size: size, as: .latin1)
        }
    }

    private mutating func read(_ page: Page, size: Int, as tried: Mapping.Encoding) throws {
        var mapping = Mapping(loads: [], maps: [])
        mapping.encoding = tried
        let text = try PageText(page, mapping: mapping, cancellation: nil)
        var thinner = Thinner(stride: max(1, (size + Self.comfortableSize - 1) / Self.comfortableSize))
        let bytes = try thinner.thin(text)
        encoding = tried != (text.statedEncoding ?? .utf8) && bytes.contains { $0 >= 0x80 } ? tried : nil
        let reader = JSONDocument()
        defer { withExtendedLifetime(reader) {} }
        func parse(_ bytes: [UInt8]) throws -> JSONLiteral { JSONLiteral(try bytes.withSlice { try reader.read($0) }) }
        func lines() throws -> JSONLiteral {
            .array(try bytes.split(separator: 0x0a).filter { $0.contains { $0 > 0x20 } }.map { try parse(Array($0)) })
        }
        if text.isNDJSON, let records = try? lines() {
            (document, isNDJSON) = (records, true)
            return
        }
        do {
            document = try parse(bytes)
            if text.isNDJSON { format = .json }
        } catch let error as JSONError where error.fault == .trailingText {
            do {
                (document, isNDJSON, format) = (try lines(), true, .ndjson)
            } catch let inLine as JSONError where inLine.fault != .notUTF8 {
                throw error
            }
        }
    }
}
