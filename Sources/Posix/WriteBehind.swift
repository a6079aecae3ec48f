import Glibc
import SyncdCPosix

/// While `body` runs, has the kernel write out what is put in some files, so that a sync waits for little.
///
/// It borrows the descriptors that this process has open for them, since closing one of its own would drop the
/// process's locks on the file. One that is closed meanwhile does no harm: the request is only a hint.
package func writingBehind<Result>(_ paths: [String], _ body: () throws -> Result) rethrows -> Result {
    let done = Cancellation()
    defer { done.cancel() }
    // This only saves time, so a failure to start is none of the caller's business.
    _ = try? Worker {
        // Most writes are over before the first look.
        guard done.sleep(for: .milliseconds(30)) else { return }
        let descriptors = paths.compactMap(openDescriptor)
        repeat {
            for descriptor in descriptors { syncd_start_writeback(descriptor) }
        } while done.sleep(for: .milliseconds(10))
    }
    return try body()
}

private func openDescriptor(of path: String) -> Int32? {
    guard let wanted = try? FileSystem.status(of: path) else { return nil }
    // A store is opened early, and so has low numbers.
    return (0..<256).first { descriptor in
        guard let found = try? FileSystem.status(of: "/proc/self/fd/\(descriptor)") else { return false }
        return (found.st_dev, found.st_ino) == (wanted.st_dev, wanted.st_ino)
    }
}
