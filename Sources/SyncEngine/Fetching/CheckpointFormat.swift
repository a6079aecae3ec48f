import SyncdBytes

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
