import SyncdBytes

// A mapped record is a key and a body, both canonical: equal statements give equal bytes.
//
// The key is one `appendValue` for each of `Model.keyColumns`, and none is null.
// The body holds the fields that the record gives, in the order of their numbers, each as `beginField` and then:
// - for an attribute (numbered by its index), one `appendValue`. Key and transient attributes are left out.
// - for a relationship (numbered after all attributes), its links in order and `endLinks`. A to-one has at most one.
//   A relationship in the key is always there, as a reference when the enclosing record supplied it.

/// How a record names the far end of a link.
@usableFromInline
package enum LinkKind: UInt8 {
    /// By key, sending nothing.
    case reference = 1
    /// By the key of a record nested in this one, even a rejected one.
    case nested = 2
    /// By a `unique` attribute of the target: its index (`appendCount`), then the value.
    case unique = 3
}

extension ByteBuffer {
    @inlinable package mutating func beginField(_ number: Int) { appendCount(number) }

    @inlinable package mutating func appendLink(_ kind: LinkKind, target: ByteSlice) {
        append(kind.rawValue)
        appendCounted(target)
    }

    @inlinable package mutating func endLinks() { append(0) }
}

extension ByteReader {
    /// The next link of a list, or nil at its end.
    @inline(__always) package mutating func link() -> (kind: LinkKind, target: ByteSlice)? {
        LinkKind(rawValue: byte()).map { ($0, counted()) }
    }
}
