/// A growing array of plain values with one owner, for loops that cannot afford reference counts.
@usableFromInline
package struct PlainArray<Element: BitwiseCopyable>: ~Copyable {
    @usableFromInline var start = UnsafeMutablePointer<Element>.allocate(capacity: 16)
    @usableFromInline var capacity = 16
    @usableFromInline var length = 0

    @inlinable package init() {}

    @inlinable deinit { start.deallocate() }

    @inlinable package var count: Int { length }

    /// Valid until the array changes.
    @inlinable package var unsafeStart: UnsafePointer<Element> { UnsafePointer(start) }

    @inlinable package subscript(index: Int) -> Element {
        @inline(__always) unsafeAddress {
            precondition(UInt(bitPattern: index) < UInt(bitPattern: length))
            return UnsafePointer(start + index)
        }
        @inline(__always) unsafeMutableAddress {
            precondition(UInt(bitPattern: index) < UInt(bitPattern: length))
            return start + index
        }
    }

    @inlinable @inline(__always) package mutating func append(_ element: Element) {
        if _slowPath(length == capacity) { grow(by: 1) }
        (start + length).initialize(to: element)
        length &+= 1
    }

    /// The elements must not be this array's own.
    @inlinable @inline(__always) package mutating func append(from source: UnsafePointer<Element>, count: Int) {
        if _slowPath(capacity &- length < count) { grow(by: count) }
        (start + length).initialize(from: source, count: count)
        length &+= count
    }

    @inlinable @inline(__always) package mutating func truncate(to count: Int) {
        precondition(UInt(bitPattern: count) <= UInt(bitPattern: length))
        length = count
    }

    /// Moves the elements from `index` on to the end of `other`.
    @inlinable @inline(__always) package mutating func move(from index: Int, to other: inout PlainArray) {
        let moved = length - index
        truncate(to: index)
        other.append(from: start + index, count: moved)
    }

    /// Sorts the elements from `index` on, and keeps equal ones in their order.
    @inlinable package mutating func sort(from index: Int, by isBefore: (Element, Element) -> Bool) {
        precondition(index >= 0 && index <= length)
        var elements = UnsafeMutableBufferPointer(start: start + index, count: length - index)
        elements.sort(by: isBefore)
    }

    @inlinable @inline(never) mutating func grow(by extra: Int) {
        capacity = max(capacity * 2, length + extra)
        let larger = UnsafeMutablePointer<Element>.allocate(capacity: capacity)
        larger.initialize(from: start, count: length)
        start.deallocate()
        start = larger
    }
}
