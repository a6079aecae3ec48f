/// A value for each node. It is kept in pages of neighbouring ids, so that memory follows the nodes that are touched and
/// not the size of the store, and most lookups need no hashing.
final class NodeMap<Value> {
    private static var pageBits: Int { 6 }

    private let blank: Value
    @exclusivity(unchecked) private var values: [Value] = []
    @exclusivity(unchecked) private var pages: [Int: Int] = [:]
    @exclusivity(unchecked) private var lastPage = (number: -1, start: 0)

    init(blank: Value) { self.blank = blank }

    subscript(id: Int) -> Value {
        get {
            let slot = slot(id)
            return values[slot]
        }
        set {
            let slot = slot(id)
            values[slot] = newValue
        }
    }

    @inline(__always) private func slot(_ id: Int) -> Int {
        let number = id >> Self.pageBits
        if number != lastPage.number { turn(to: number) }
        return lastPage.start + id & (1 << Self.pageBits - 1)
    }

    private func turn(to number: Int) {
        if let start = pages[number] {
            lastPage = (number, start)
            return
        }
        lastPage = (number, values.count)
        pages[number] = values.count
        values += repeatElement(blank, count: 1 << Self.pageBits)
    }
}
