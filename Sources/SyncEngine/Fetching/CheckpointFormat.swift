import SyncdBytes
import SyncdHTTPClient
import SyncdJSONStream

/// The stored form of both halves of a `Checkpoint`: texts, each after its tag and its length.
/// A tag keeps its meaning for good. Readers skip the tags they do not know, and take damage for an empty half.
enum CheckpointFormat {
    enum Tag: UInt8 {
        case subject = 1
        case entityTag = 2
        case lastModified = 3
        case fileStamp = 4
        case textCursor = 5
        case numberCursor = 6
        case lastFullPass = 7
        case faults = 8
        case isRetry = 9
    }

    static func encode(_ fields: KeyValuePairs<Tag, String?>) -> [UInt8] {
        var buffer = ByteBuffer()
        for case (let tag, let text?) in fields {
            buffer.append(tag.rawValue)
            text.withSlice { buffer.appendCounted($0) }
        }
        return buffer.slice.array
    }

    static func decode(_ bytes: [UInt8]) -> [Tag: String] {
        bytes.withSlice { slice in
            var reader = ByteReader(slice)
            var fields: [Tag: String] = [:]
            while !reader.isAtEnd {
                let (tag, text) = (Tag(rawValue: reader.byte()), reader.counted().string)
                if let tag { fields[tag] = text }
            }
            return reader.isDamaged ? [:] : fields
        }
    }
}

/// What lets a pass ask whether anything has changed.
struct Validators: Equatable {
    /// A digest of what they hold for: the request, and what the map reads from the parent.
    var subject: String
    var entityTag: String?
    var lastModified: String?
    var fileStamp: String?
    /// What was wrong with the records of the body that they stand for.
    var faults: String?
    /// When that body was fetched.
    var lastFullPass: Int64?

    var encoded: [UInt8] {
        guard entityTag != nil || lastModified != nil || fileStamp != nil else { return [] }
        return CheckpointFormat.encode([
            .subject: subject, .entityTag: entityTag, .lastModified: lastModified, .fileStamp: fileStamp,
            .faults: faults, .lastFullPass: lastFullPass.map { "\($0)" },
        ])
    }

    func isOlderThanADay(at now: Int64) -> Bool {
        lastFullPass.map { $0 > now || $0 <= now - 86_400_000_000 } ?? true
    }

    var conditions: HTTPHeaders {
        var headers: HTTPHeaders = [:]
        headers["If-None-Match"] = entityTag.map { tag in
            // Apache appends the coding to a tag, and then compares without it. Other servers mean such a tag.
            let suffix = ["-gzip\"", "-deflate\"", "-br\"", "-zstd\""].first(where: tag.hasSuffix)
            return suffix.map { "\(tag), \(tag.dropLast($0.count))\"" } ?? tag
        }
        headers["If-Modified-Since"] = lastModified
        return headers
    }
}

extension Validators {
    init?(decoding bytes: [UInt8]) {
        let fields = CheckpointFormat.decode(bytes)
        guard let subject = fields[.subject] else { return nil }
        self.init(
            subject: subject, entityTag: fields[.entityTag], lastModified: fields[.lastModified],
            fileStamp: fields[.fileStamp], faults: fields[.faults],
            lastFullPass: fields[.lastFullPass].flatMap { Int64($0) })
    }

    init(subject: String, headers: HTTPHeaders, now: Int64) {
        self.init(subject: subject, entityTag: headers["ETag"].flatMap { $0.isEmpty ? nil : $0 }, lastFullPass: now)
        // The date counts whole seconds, so a second change within its own second would be missed for good.
        if let modified = headers.date("Last-Modified"), modified < headers.date("Date") ?? Int(now / 1_000_000) {
            lastModified = headers["Last-Modified"]
        }
    }
}

/// Where an incremental feed stands.
struct CursorState: Equatable {
    /// A string or a number, as the server spelled it.
    var value: JSONLiteral
    var lastFullPass: Int64
    /// Under `for_each`, a digest of the parent's URL and of what the map reads from the parent.
    var subject: String?
    /// Whether the next pass repeats one whose pages shifted.
    var isRetry = false

    var encoded: [UInt8] {
        guard let text = value.scalarText else { return [] }
        let tag: CheckpointFormat.Tag = if case .number = value { .numberCursor } else { .textCursor }
        return CheckpointFormat.encode([
            tag: text, .lastFullPass: "\(lastFullPass)", .subject: subject, .isRetry: isRetry ? "" : nil,
        ])
    }

    /// A last pass in the future means that the clock was wrong, and then a full one is the safe choice.
    func allowsIncrementalPass(now: Int64, fullEvery: Duration) -> Bool {
        lastFullPass <= now && lastFullPass > now - fullEvery.microseconds
    }
}

extension CursorState {
    init?(decoding bytes: [UInt8]) {
        let fields = CheckpointFormat.decode(bytes)
        guard let value = fields[.textCursor].map(JSONLiteral.string) ?? fields[.numberCursor].map(JSONLiteral.number),
            let lastFullPass = fields[.lastFullPass].flatMap({ Int64($0) })
        else { return nil }
        self.init(value: value, lastFullPass: lastFullPass, subject: fields[.subject], isRetry: fields[.isRetry] != nil)
    }
}
