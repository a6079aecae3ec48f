import SyncdBytes

@usableFromInline
package enum JSONKind: UInt8, Sendable, BitwiseCopyable {
    case null, boolean, number, string, array, object
}

/// Where a value lies in the scanned text. The nodes of a container's children are side by side.
@usableFromInline
struct JSONNode: BitwiseCopyable {
    /// What stands between the quotes of a member's name.
    @usableFromInline struct Name: BitwiseCopyable {
        /// The number that a `NameTable` gave it.
        @usableFromInline var symbol = NameTable.unknown
        @usableFromInline var start: UInt32 = 0
        @usableFromInline var end: UInt32 = 0
        @usableFromInline var hasEscapes = false
    }

    @usableFromInline let name: Name
    @usableFromInline let kind: JSONKind
    @usableFromInline let hasEscapes: Bool
    @usableFromInline let start: UInt32
    @usableFromInline var end: UInt32
    @usableFromInline var firstChild: UInt32 = 0
    @usableFromInline var childCount: UInt32 = 0

    @inline(__always) init(_ kind: JSONKind, hasEscapes: Bool = false, name: Name, start: Int, end: Int) {
        (self.kind, self.hasEscapes, self.name) = (kind, hasEscapes, name)
        (self.start, self.end) = (UInt32(truncatingIfNeeded: start), UInt32(truncatingIfNeeded: end))
    }
}

/// A value that has been scanned. It borrows from its reader, and is valid until that reads again.
@usableFromInline
package struct JSONValue: BitwiseCopyable {
    @usableFromInline let text: UnsafeRawPointer
    @usableFromInline let nodes: UnsafePointer<JSONNode>
    @usableFromInline let node: UnsafePointer<JSONNode>

    @inlinable init(text: UnsafeRawPointer, nodes: UnsafePointer<JSONNode>, index: Int) {
        self.text = text
        self.nodes = nodes
        node = nodes + index
    }

    @inlinable package var kind: JSONKind { node.pointee.kind }

    @inlinable package var isContainer: Bool { kind == .array || kind == .object }

    @inlinable package var isTrue: Bool { kind == .boolean && raw.count == 4 }

    /// The value as written.
    @inlinable package var raw: ByteSlice { slice(node.pointee.start, node.pointee.end) }

    /// The elements of an array, or those members of an object that the reader's `NameTable` kept.
    @inlinable package var count: Int { Int(node.pointee.childCount) }

    @inlinable package subscript(index: Int) -> JSONValue {
        precondition(UInt(bitPattern: index) < UInt(count))
        return JSONValue(text: text, nodes: nodes, index: Int(node.pointee.firstChild) &+ index)
    }

    /// The last member with the name that has this number in the reader's `NameTable`.
    @inlinable @inline(__always) package func member(_ symbol: Int32) -> JSONValue? {
        let first = Int(node.pointee.firstChild)
        var index = first &+ count
        while index > first {
            index &-= 1
            if nodes[index].name.symbol == symbol { return JSONValue(text: text, nodes: nodes, index: index) }
        }
        return nil
    }

    /// The characters of a string.
    @inlinable package var string: JSONString {
        precondition(kind == .string)
        return JSONString(
            written: slice(node.pointee.start &+ 1, node.pointee.end &- 1), hasEscapes: node.pointee.hasEscapes)
    }

    /// The name of a member.
    @inlinable package var name: JSONString {
        JSONString(
            written: slice(node.pointee.name.start, node.pointee.name.end), hasEscapes: node.pointee.name.hasEscapes)
    }

    @inlinable func slice(_ start: UInt32, _ end: UInt32) -> ByteSlice {
        ByteSlice(unsafe: text + Int(start), count: Int(end &- start))
    }
}
