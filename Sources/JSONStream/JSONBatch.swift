import SyncdBytes

/// Copies of scanned values, which stay valid while their reader goes on. One thread uses it at a time.
package final class JSONBatch: @unchecked Sendable {
    private struct Place: BitwiseCopyable {
        let text: Int
        let firstNode: Int
        let root: Int
    }

    @exclusivity(unchecked) private var text = ByteBuffer()
    @exclusivity(unchecked) private var nodes = PlainArray<JSONNode>()
    @exclusivity(unchecked) private var places = PlainArray<Place>()

    package init() {}

    package var count: Int { places.count }

    /// The memory that its values take.
    package var size: Int { text.count + nodes.count * MemoryLayout<JSONNode>.stride }

    package func append(_ value: JSONValue) {
        // A value's nodes come before its own, and count their places from the start of its reader's text.
        let root = value.node - value.nodes
        places.append(Place(text: text.count, firstNode: nodes.count, root: root))
        text.append(value.slice(0, value.node.pointee.end))
        nodes.append(from: value.nodes, count: root + 1)
    }

    /// Valid until the batch changes.
    package subscript(index: Int) -> JSONValue {
        let place = places[index]
        return JSONValue(
            text: text.unsafeStart + place.text, nodes: nodes.unsafeStart + place.firstNode, index: place.root)
    }

    package func removeAll() {
        text.removeAll()
        nodes.truncate(to: 0)
        places.truncate(to: 0)
    }
}
