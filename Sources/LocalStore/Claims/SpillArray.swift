import SyncdBytes
import SyncdPosix

/// A growing array of plain values, which keeps its latest pages in memory and the others in an unnamed file.
///
/// A merge passes over its keys a few times in order, and that takes little memory however many they are. A page that
/// is asked for again and again, as where a feed has shuffled its records, stays. So no order costs more than a few passes.
struct SpillArray<Element: BitwiseCopyable>: ~Copyable {
    struct Limits {
        /// A page has 2 to this power of elements.
        var pageBits = 9
        /// How many pages it holds, apart from those that stay.
        var pages: Int
    }

    private struct Page: BitwiseCopyable {
        var memory: UnsafeMutablePointer<Element>?
        /// Whether the file lacks something of it.
        var isChanged = false
        var loads: UInt8 = 0
    }

    /// A page stays once it has been loaded so often, which is about twice the passes of a merge.
    private static var loadLimit: UInt8 { 12 }

    private(set) var count = 0
    private let limits: Limits
    private let directory: String
    private var file: File?
    private var pages = PlainArray<Page>()
    /// The numbers of the pages that may leave. Once it is full it is a ring, which starts at `oldest`.
    private var passing: [Int] = []
    private var oldest = 0

    init(directory: String, limits: Limits) {
        self.directory = directory
        self.limits = limits
    }

    deinit {
        for number in 0..<pages.count { pages[number].memory?.deallocate() }
    }

    var indices: Range<Int> { 0..<count }

    var pagesInMemory: Int { (0..<pages.count).count(where: { pages[$0].memory != nil }) }

    subscript(index: Int) -> Element {
        @inline(__always) mutating get throws {
            precondition(indices.contains(index))
            return try place(of: index).pointee
        }
    }

    @inline(__always) mutating func set(_ element: Element, at index: Int) throws {
        precondition(indices.contains(index))
        try write(element, at: index)
    }

    @inline(__always) mutating func update(at index: Int, _ change: (inout Element) -> Void) throws {
        var element = try self[index]
        change(&element)
        try write(element, at: index)
    }

    @inline(__always) mutating func append(_ element: Element) throws {
        if count &>> limits.pageBits == pages.count { pages.append(Page()) }
        try write(element, at: count)
        count += 1
    }

    @inline(__always) private mutating func write(_ element: Element, at index: Int) throws {
        try place(of: index).initialize(to: element)
        pages[index &>> limits.pageBits].isChanged = true
    }

    @inline(__always) private mutating func place(of index: Int) throws -> UnsafeMutablePointer<Element> {
        let number = index &>> limits.pageBits
        return try (pages[number].memory ?? load(number)) + (index &- number &<< limits.pageBits)
    }

    @inline(never) private mutating func load(_ number: Int) throws -> UnsafeMutablePointer<Element> {
        if pages[number].loads < Self.loadLimit {
            pages[number].loads += 1
            try makeRoom(for: number)
        }
        let memory = UnsafeMutablePointer<Element>.allocate(capacity: 1 << limits.pageBits)
        pages[number].memory = memory
        let (bytes, offset) = extent(of: number, in: memory)
        try file?.read(exactly: bytes, at: offset)
        return memory
    }

    private mutating func makeRoom(for number: Int) throws {
        guard passing.count == limits.pages else { return passing.append(number) }
        let leaving = passing[oldest]
        if pages[leaving].isChanged {
            let file = try file ?? File(unnamedIn: directory)
            self.file = file
            let (bytes, offset) = extent(of: leaving, in: pages[leaving].memory)
            try file.write(ByteSlice(unsafe: UnsafeRawBufferPointer(bytes)), at: offset)
        }
        pages[leaving].memory?.deallocate()
        (pages[leaving].memory, pages[leaving].isChanged) = (nil, false)
        passing[oldest] = number
        oldest = (oldest + 1) % passing.count
    }

    /// The part of a page that has elements, and where that belongs in the file.
    private func extent(of number: Int, in memory: UnsafeMutablePointer<Element>?)
        -> (bytes: UnsafeMutableRawBufferPointer, offset: Int)
    {
        let (first, stride) = (number << limits.pageBits, MemoryLayout<Element>.stride)
        let length = min(count - first, 1 << limits.pageBits)
        return (UnsafeMutableRawBufferPointer(start: memory, count: length * stride), first * stride)
    }
}
