import Glibc
import SyncdBytes
import SyncdCPosix

/// An open file, closed with its last reference.
package final class File: ByteSource, Sendable {
    package let descriptor: Int32
    /// For messages.
    package let name: String

    package init(owning descriptor: Int32, name: String) {
        self.descriptor = descriptor
        self.name = name
    }

    package convenience init(path: String, flags: Int32 = O_RDONLY, mode: UInt32 = 0o666) throws(SystemError) {
        self.init(owning: try systemCall("open \(path)") { syncd_open(path, flags, mode) }, name: path)
    }

    package convenience init(unnamedIn directory: String) throws(SystemError) {
        let name = "a temporary file in \(directory)"
        self.init(owning: try systemCall("create \(name)") { syncd_open_unnamed(directory) }, name: name)
    }

    deinit { close(descriptor) }

    package func status() throws(SystemError) -> stat {
        var found = stat()
        try systemCall("examine \(name)") { fstat(descriptor, &found) }
        return found
    }

    package func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) throws {
        try buffer.append(upTo: limit) { space in
            try systemCall("read \(name)") { pread(descriptor, space.baseAddress, limit, offset) }
        }
    }

    /// A file that ends before `space` is full is an error.
    package func read(exactly space: UnsafeMutableRawBufferPointer, at offset: Int) throws(SystemError) {
        var done = 0
        while let start = space.baseAddress, done < space.count {
            let count = try systemCall("read \(name)") {
                pread(descriptor, start + done, space.count - done, offset + done)
            }
            guard count > 0 else { throw SystemError(ENODATA, "read \(name)") }
            done += count
        }
    }

    /// Appends a piece from the current position, or nothing at the end.
    package func readNext(into buffer: inout ByteBuffer) throws {
        try buffer.append(upTo: 1 << 16) { space in
            try systemCall("read \(name)") { Glibc.read(descriptor, space.baseAddress, space.count) }
        }
    }

    /// Reads from the current position to the end, so it works on pipes too. `wait` is called before each piece.
    package func readAll(limit: Int, after wait: () throws -> Void = {}) throws -> [UInt8] {
        var buffer = ByteBuffer()
        var before = -1
        while buffer.count > before {
            guard buffer.count <= limit else { throw SystemError(EFBIG, "read \(name)") }
            before = buffer.count
            try wait()
            try readNext(into: &buffer)
        }
        return buffer.slice.array
    }

    package func write(_ bytes: ByteSlice, at offset: Int) throws(SystemError) {
        var done = 0
        while done < bytes.count {
            let rest = bytes.part(done..<bytes.count).unsafeBytes
            done += try systemCall("write \(name)") { pwrite(descriptor, rest.baseAddress, rest.count, offset + done) }
        }
    }
}
