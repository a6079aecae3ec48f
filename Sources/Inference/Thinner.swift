import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// Copies JSON or NDJSON, but of each long array or object only the first items and then every `stride`th.
/// Arrays of one length keep the same positions, so parallel columns stay parallel.
struct Thinner {
    static let keptWhole = 200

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
