import SyncdHTTPClient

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
