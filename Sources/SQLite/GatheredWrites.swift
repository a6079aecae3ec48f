import SyncdBytes
import SyncdCSQLite

/// Joins a transaction's writes to the WAL into large ones, for as long as it lives.
///
/// SQLite writes each page and the header before it with a call of their own, which straddle the file system's blocks.
/// That takes three times as long. Nothing is held back from a commit's own header on, so a commit is in the file, or
/// has failed, by the time that SQLite shows it to readers.
final class GatheredWrites {
    private typealias File = UnsafeMutablePointer<sqlite3_file>

    /// SQLite's own code writes less than 128 KiB at once.
    private static let blockSize = 64 << 10
    /// Its second four bytes are zero, except in the frame that commits.
    private static let frameHeaderSize = 24

    private let database: OpaquePointer
    private let file: File
    private let original: UnsafePointer<sqlite3_io_methods>
    /// What the file has in place of `original`, followed by the address of this object.
    private let replacement: UnsafeMutableRawPointer
    @exclusivity(unchecked) private var held = ByteBuffer()
    /// Where `held` belongs in the file.
    @exclusivity(unchecked) private var start = 0
    @exclusivity(unchecked) private var mayHold = false

    /// For a database with a WAL, in a transaction that has not written yet. Nil where SQLite pads a commit with more writes.
    init?(on database: OpaquePointer) {
        var found: File?
        sqlite3_file_control(database, "main", SQLITE_FCNTL_JOURNAL_POINTER, &found)
        guard let file = found, let original = file.pointee.pMethods,
            original.pointee.xDeviceCharacteristics(file) & SQLITE_IOCAP_POWERSAFE_OVERWRITE != 0
        else { return nil }
        (self.database, self.file, self.original) = (database, file, original)
        replacement = .allocate(
            byteCount: MemoryLayout<sqlite3_io_methods>.stride + MemoryLayout<Unmanaged<GatheredWrites>>.stride,
            alignment: MemoryLayout<sqlite3_io_methods>.alignment)
        let methods = replacement.initializeMemory(as: sqlite3_io_methods.self, to: Self.gathering(original.pointee))
        UnsafeMutableRawPointer(methods + 1).initializeMemory(
            as: Unmanaged<GatheredWrites>.self, to: .passUnretained(self))
        file.pointee.pMethods = UnsafePointer(methods)
        // After a rollback the file may be another writer's.
        sqlite3_rollback_hook(
            database, { GatheredWrites.of($0?.assumingMemoryBound(to: sqlite3_file.self))?.held.removeAll() }, file)
    }

    deinit {
        sqlite3_rollback_hook(database, nil, nil)
        file.pointee.pMethods = original
        replacement.deallocate()
    }

    private static func of(_ file: File?) -> GatheredWrites? {
        file?.pointee.pMethods.map {
            UnsafeRawPointer($0 + 1).load(as: Unmanaged<GatheredWrites>.self).takeUnretainedValue()
        }
    }

    private static func gathering(_ original: sqlite3_io_methods) -> sqlite3_io_methods {
        var methods = original
        methods.xWrite = { file, bytes, count, offset in
            GatheredWrites.of(file)?.write(ByteSlice(unsafe: bytes, count: Int(count)), at: Int(offset)) ?? SQLITE_IOERR
        }
        methods.xRead = { file, space, count, offset in
            GatheredWrites.of(file)?.afterFlush(of: Int(offset)..<Int(offset) + Int(count)) {
                $0.xRead(file, space, count, offset)
            } ?? SQLITE_IOERR
        }
        methods.xSync = { file, flags in GatheredWrites.of(file)?.afterFlush { $0.xSync(file, flags) } ?? SQLITE_IOERR }
        methods.xFileSize = { file, size in
            GatheredWrites.of(file)?.afterFlush { $0.xFileSize(file, size) } ?? SQLITE_IOERR
        }
        methods.xTruncate = { file, size in
            GatheredWrites.of(file)?.afterFlush { $0.xTruncate(file, size) } ?? SQLITE_IOERR
        }
        return methods
    }

    private func write(_ bytes: ByteSlice, at offset: Int) -> Int32 {
        if bytes.count == Self.frameHeaderSize { mayHold = bytes.load(at: 4) as UInt32 == 0 }
        guard mayHold else {
            return afterFlush { $0.xWrite(file, bytes.unsafeBytes.baseAddress, Int32(bytes.count), Int64(offset)) }
        }
        var done = 0
        while done < bytes.count {
            let place = offset + done
            if place != start + held.count || place % Self.blockSize == 0 {
                let status = flush()
                guard status == SQLITE_OK else { return status }
                start = place
            }
            let count = min(bytes.count - done, Self.blockSize - place % Self.blockSize)
            held.append(bytes.part(done..<done + count))
            done += count
        }
        return SQLITE_OK
    }

    private func afterFlush(of range: Range<Int> = 0..<Int.max, _ call: (sqlite3_io_methods) -> Int32) -> Int32 {
        let status = range.overlaps(start..<start + held.count) ? flush() : SQLITE_OK
        return status == SQLITE_OK ? call(original.pointee) : status
    }

    /// What cannot be written stays, since SQLite takes it as written. So the commit fails too, unless it can write it.
    private func flush() -> Int32 {
        guard !held.isEmpty else { return SQLITE_OK }
        let status = original.pointee.xWrite(file, held.unsafeStart, Int32(held.count), Int64(start))
        if status == SQLITE_OK { held.removeAll() }
        return status
    }
}
