import Bytes
import HTTPClient
import JSONStream
import Model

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
    private(set) var isLatin1 = false
    let isThinned: Bool
    var url: HTTPURL?
    var headers: HTTPHeaders = [:]

    init(_ page: Page, size: Int) throws {
        isThinned = size > Self.comfortableSize
        do {
            try read(page, size: size)
        } catch let error as JSONError where error.fault == .notUTF8 {
            isLatin1 = true
            try read(page, size: size)
        }
    }

    private mutating func read(_ page: Page, size: Int) throws {
        var mapping = Mapping(loads: [], maps: [])
        mapping.isLatin1 = isLatin1
        let text = try PageText(page, mapping: mapping, cancellation: nil)
        var thinner = Thinner(stride: max(1, (size + Self.comfortableSize - 1) / Self.comfortableSize))
        let bytes = try thinner.thin(text)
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

/// Copies JSON or NDJSON, but of each long array or object only the first items and then every `stride`th.
/// Arrays of one length keep the same positions, so parallel columns stay parallel.
struct Thinner {
    private static let keptWhole = 200

    private let stride: Int
    /// How many items each open container has had. The first is the file, whose items are its lines.
    private var counts = [0]
    /// The depth of the container whose current item is being left out.
    private var skippedDepth: Int?
    private var isInString = false
    private var isEscaped = false

    init(stride: Int) { self.stride = stride }

    mutating func thin(_ source: any ByteSource) throws -> [UInt8] {
        var (kept, offset) = ([UInt8](), 0)
        while case let piece = try source.bytes(at: offset, upTo: 1 << 18), !piece.isEmpty {
            kept += stride == 1 ? piece : piece.filter { keeps($0) }
            offset += piece.count
            guard kept.count <= Sample.sizeLimit else {
                throw Failure(.inference, "even a sample of the feed is larger than \(Sample.sizeLimit >> 20) MiB")
            }
        }
        return kept
    }

    private mutating func keeps(_ byte: UInt8) -> Bool {
        if isInString {
            isInString = isEscaped || byte != UInt8(ascii: "\"")
            isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
            return skippedDepth == nil
        }
        switch Unicode.Scalar(byte) {
        case "\"": isInString = true
        case "[", "{": if counts.count <= JSONLimits.depth { counts.append(0) }
        case "]", "}":
            if skippedDepth == counts.count { skippedDepth = nil }
            if counts.count > 1 { counts.removeLast() }
        case "," where counts.count > 1, "\n" where counts.count == 1:
            guard skippedDepth == nil || skippedDepth == counts.count else { break }
            counts[counts.count - 1] += 1
            let index = counts[counts.count - 1]
            skippedDepth = index < Self.keptWhole || index % stride == 0 ? nil : counts.count
        default: break
        }
        return skippedDepth == nil
    }
}
