import SyncdJSONStream
import SyncdPosix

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
