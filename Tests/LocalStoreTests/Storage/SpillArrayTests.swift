import SyncdTestSupport
import Testing

@testable import SyncdLocalStore

struct SpillArrayTests {
    private let directory: TemporaryDirectory

    init() throws { directory = try TemporaryDirectory() }

    /// It has pages of four numbers, and room for three pages.
    private func numbers(_ count: Int, in path: String? = nil) throws -> SpillArray<Int> {
        var array = SpillArray<Int>(directory: path ?? directory.path, limits: .init(pageBits: 2, pages: 3))
        for number in 0..<count { try array.append(number) }
        return array
    }

    @Test(arguments: 0..<20 as Range<UInt64>)
    func itHoldsWhatAnArrayWould(seed: UInt64) throws {
        var random = SeededGenerator(seed: seed)
        var array = try numbers(1)
        var plain = [0]
        for step in 0..<2000 {
            let index = Int.random(in: plain.indices, using: &random)
            switch random.next() % 4 {
            case 0:
                try array.append(step)
                plain.append(step)
            case 1:
                try array.set(step, at: index)
                plain[index] = step
            case 2:
                try array.update(at: index) { $0 += 7 }
                plain[index] += 7
            default:
                let found = try array[index]
                try #require(found == plain[index])
            }
        }
        var all: [Int] = []
        for index in array.indices { all.append(try array[index]) }
        #expect(all == plain)
    }

    @Test func passesInOrderStayWithinItsPages() throws {
        var array = try numbers(1000)
        for _ in 0..<6 {
            for index in array.indices { try array.update(at: index) { $0 += 1 } }
        }
        let (pages, last) = (array.pagesInMemory, try array[999])
        #expect(pages == 3 && last == 1005)
    }

    @Test func pagesThatAreWantedOverAndOverStay() throws {
        var array = try numbers(1000)
        for _ in 0..<20 {
            for index in stride(from: 0, to: 400, by: 4) { _ = try array[index] }
        }
        let pages = array.pagesInMemory
        #expect((100...103).contains(pages))
    }

    @Test func itNeedsItsDirectoryOnlyOnceItIsFull() throws {
        let missing = directory.path + "/missing"
        let count = try numbers(12, in: missing).count
        #expect(count == 12)
        #expect(throws: (any Error).self) { _ = try numbers(13, in: missing) }
    }
}
