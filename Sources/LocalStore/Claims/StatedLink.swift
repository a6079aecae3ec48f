import SyncdBytes

/// A link in a composed body. Its kind is a `LinkKind`, or `superseded`.
struct StatedLink {
    /// A nested record from a list that a later record replaced.
    static let superseded: UInt8 = 4

    let kind: UInt8
    let target: ByteSlice

    var isNested: Bool { kind == LinkKind.nested.rawValue || kind == Self.superseded }
    var isByUnique: Bool { kind == LinkKind.unique.rawValue }

    var flags: Link.Flags { kind == Self.superseded ? [.nested, .hidden, .superseded] : isNested ? .nested : [] }
}

extension ByteReader {
    @inline(__always) mutating func statedLink() -> StatedLink? {
        let kind = byte()
        return kind == 0 ? nil : StatedLink(kind: kind, target: counted())
    }

    /// The next field's number, or -1 at the end of a body.
    @inline(__always) mutating func nextField() -> Int { isAtEnd ? -1 : count() }

    /// Passes over one field's value or links, and gives their bytes.
    @inline(__always) mutating func skipField(isAttribute: Bool) -> ByteSlice {
        let start = position
        if isAttribute { _ = value() } else { while statedLink() != nil {} }
        return bytes.part(start..<position)
    }
}
