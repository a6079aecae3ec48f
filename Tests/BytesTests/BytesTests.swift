import SyncdBytes
import SyncdPosix
import SyncdTestSupport
import Testing

@Test(arguments: [0, 1, -1, 127, 128, Int64.max, Int64.min])
func integersSurviveEncoding(number: Int64) {
    var buffer = ByteBuffer()
    buffer.appendValue(.integer(number))
    var reader = ByteReader(buffer.slice)
    #expect(reader.value() == .integer(number))
    #expect(reader.isAtEnd && !reader.isDamaged)
    buffer.removeAll()
}

@Test func aLengthPastTheEndIsDamageAndNoTrap() {
    [3, 200, 1, 65].withSlice { bytes in
        var reader = ByteReader(bytes)
        #expect(reader.value() == .text(.empty))
        #expect(reader.isDamaged)
    }
}

@Test func spilledBytesReadBackAfterAppendsAndTruncations() throws {
    let directory = try TemporaryDirectory()
    let spill = SpillBuffer(directory: directory.path, memoryLimit: 50)
    var dice = SeededGenerator(seed: 1)
    var expected: [UInt8] = []
    for _ in 0..<200 {
        let added = (0..<Int.random(in: 0..<80, using: &dice)).map { _ in UInt8.random(in: 0...255, using: &dice) }
        try added.withSlice { try spill.append($0) }
        expected = (expected + added).dropLast(Int.random(in: 0..<60, using: &dice))
        spill.truncate(to: expected.count)
        var buffer = ByteBuffer()
        while buffer.count < spill.count { try spill.read(at: buffer.count, upTo: 1000, into: &buffer) }
        let found = buffer.slice.array
        #expect(found == expected)
    }
    withExtendedLifetime(directory) {}
}
