import SyncdCPosix
import SyncdCSQLite
import Synchronization

/// The memory that SQLite takes.
package enum Heap {
    private static let keepsDefaults = Atomic(false)

    /// For a process that is not syncd's own, and may use SQLite itself. `limited` then limits nothing.
    package static func keepDefaults() { keepsDefaults.store(true, ordering: .relaxed) }

    /// It must be read before the first connection opens.
    static let configured: Void = {
        guard !keepsDefaults.load(ordering: .relaxed) else { return }
        // SQLite's own counting and limit are for the whole process, and take a global lock in every allocation.
        _ = syncd_config(SQLITE_CONFIG_MEMSTATUS, 0)
        _ = syncd_config_allocator(
            sqlite3_mem_methods(
                xMalloc: syncd_heap_allocate, xFree: syncd_heap_free, xRealloc: syncd_heap_resize,
                xSize: syncd_heap_size, xRoundup: { ($0 + 7) & ~7 }, xInit: { _ in SQLITE_OK }, xShutdown: { _ in },
                pAppData: nil))
    }()

    /// Within `body`, a statement of this thread that needs more than `bytes` fails as out of memory.
    package static func limited<Result>(toBytes bytes: Int?, _ body: () throws -> Result) rethrows -> Result {
        syncd_heap_limit_thread(bytes ?? -1)
        defer { syncd_heap_limit_thread(-1) }
        return try body()
    }
}
