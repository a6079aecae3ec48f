import Bytes

@usableFromInline
package enum JSONKind: UInt8, Sendable, BitwiseCopyable {
    case null, boolean, number, string, array, object
}

/// Where a value lies in the scanned text. The nodes of a container's children are side by side.
@usableFromInline
struct JSONNode: BitwiseCopyable {
    @usableFromInline var kind = JSONKind.null
    @usableFromInline var hasEscapes = false
    @usableFromInline var nameHasEscapes = false
    /// The number that a `NameTable` gave to the member's name.
    @usableFromInline var symbol = NameTable.unknown
    @usableFromInline var nameStart: UInt32 = 0
    @usableFromInline var nameEnd: UInt32 = 0
    @usableFromInline var start: UInt32 = 0
    @usableFromInline var end: UInt32 = 0
    @usableFromInline var firstChild: UInt32 = 0
    @usableFromInline var childCount: UInt32 = 0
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
            if nodes[index].symbol == symbol { return JSONValue(text: text, nodes: nodes, index: index) }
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
            written: slice(node.pointee.nameStart, node.pointee.nameEnd), hasEscapes: node.pointee.nameHasEscapes)
    }

    @inlinable func slice(_ start: UInt32, _ end: UInt32) -> ByteSlice {
        ByteSlice(unsafe: text + Int(start), count: Int(end &- start))
    }
}
