import SyncdModel

/// A point in one store's history. Its text is opaque and safe in a URL.
package struct Version: Sendable, Equatable, CustomStringConvertible {
    let store: UInt64
    /// The transaction.
    let number: Int
    /// Within the transaction's changes, the last node that has been seen. 0 when they all have.
    let node: Int
    /// The follower needs no deletion up to this transaction: it has seen them, or never saw those rows.
    let floor: Int

    init(store: Int, number: Int, node: Int = 0, floor: Int? = nil) {
        self.store = UInt64(bitPattern: Int64(store))
        self.number = number
        self.node = node
        self.floor = floor ?? number
    }

    package init?(_ text: String) {
        let parts = text.split(separator: "-", omittingEmptySubsequences: false)
        let numbers = parts.dropFirst().compactMap { Int($0) }
        guard [2, 4].contains(parts.count), numbers.count == parts.count - 1, let store = UInt64(parts[0], radix: 36)
        else { return nil }
        self.store = store
        number = numbers[0]
        (node, floor) = numbers.count == 3 ? (numbers[1], numbers[2]) : (0, numbers[0])
    }

    package var description: String {
        "\(String(store, radix: 36))-\(number)" + (node == 0 && floor == number ? "" : "-\(node)-\(floor)")
    }
}

package struct ChangePage: Sendable {
    package struct Change: Sendable {
        package enum Operation: Sendable, Equatable {
            case upsert(rowid: Int64)
            case delete(key: [Value], cause: String)
        }

        package let entity: Int
        package let operation: Operation
        /// Nil where a store of format 1 had forgotten it.
        package let time: Int64?
        /// Where to go on from after this change.
        package var version: Version
    }

    package var changes: [Change]
    package var version: Version
    package var hasMore: Bool
}
