import SyncdBytes

/// Bytes that stay in memory while they are few, and then go to an unnamed file. One thread uses it at a time.
package final class SpillBuffer: ByteSource {
    private let directory: String
    private let memoryLimit: Int
    private var file: File?
    /// The file holds the bytes before this offset, and `tail` the rest.
    @exclusivity(unchecked) private var spilled = 0
    @exclusivity(unchecked) private var tail = ByteBuffer()

    package init(directory: String, memoryLimit: Int = 1 << 20) {
        self.directory = directory
        self.memoryLimit = memoryLimit
    }

    package var count: Int { spilled + tail.count }

    package func append(_ bytes: ByteSlice) throws(SystemError) {
        guard tail.count + bytes.count > memoryLimit else { return tail.append(bytes) }
        let file = try openFile()
        try file.write(tail.slice, at: spilled)
        try file.write(bytes, at: count)
        spilled += tail.count + bytes.count
        tail.removeAll()
    }

    package func truncate(to count: Int) {
        spilled = min(spilled, count)
        tail.truncate(to: count - spilled)
    }

    /// Each then has the other's bytes.
    package func exchange(with other: SpillBuffer) {
        swap(&file, &other.file)
        swap(&spilled, &other.spilled)
        swap(&tail, &other.tail)
    }

    package func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) throws {
        if offset < spilled {
            try file?.read(at: offset, upTo: min(limit, spilled - offset), into: &buffer)
        } else if offset < count {
            let start = offset - spilled
            buffer.append(tail.slice.part(start..<start + min(limit, tail.count - start)))
        }
    }

    private func openFile() throws(SystemError) -> File {
        if let file { return file }
        let opened = try File(unnamedIn: directory)
        file = opened
        return opened
    }
}
