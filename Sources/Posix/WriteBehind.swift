import CPosix

/// While `body` runs, has the kernel write out what is added to a file, so that the sync at the end waits for little.
/// The file must be one that this process holds no lock on, since closing it would drop that lock.
package func writingBehind<Result>(_ path: String, _ body: () throws -> Result) rethrows -> Result {
    let done = Cancellation()
    defer { done.cancel() }
    // This only saves time, so a failure to start is none of the caller's business.
    _ = try? Worker {
        // Most writes are over before the first look.
        guard done.sleep(for: .milliseconds(50)), let file = try? File(path: path) else { return }
        repeat { syncd_start_writeback(file.descriptor) } while done.sleep(for: .milliseconds(25))
    }
    return try body()
}
