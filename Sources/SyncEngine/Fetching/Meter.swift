import SyncdModel
import SyncdPosix

/// Counts what a refresh has read, on all its threads, and holds it to `max_bytes` and `max_pages`.
final class Meter: Sendable {
    private let maxBytes: Int
    private let maxPages: Int
    private let state = Monitor((progress: Progress(), pagesBegun: 0))

    init(maxBytes: Int, maxPages: Int) { (self.maxBytes, self.maxPages) = (maxBytes, maxPages) }

    var progress: Progress { state.withLock { $0.progress } }

    var pagesLeft: Int { maxPages - state.withLock { $0.pagesBegun } }

    func expect(parts: Int) { state.withLock { $0.progress.partsDue += parts } }

    func endPart() { state.withLock { $0.progress.parts += 1 } }

    func beginPage() throws(Failure) {
        let begun = state.withLock {
            $0.pagesBegun += 1
            return $0.pagesBegun
        }
        guard begun <= maxPages else {
            throw Failure(.maxPages, "there are more pages than max_pages (\(maxPages))", hint: Self.hint)
        }
    }

    func endPage(records: Int) {
        state.withLock {
            $0.progress.pages += 1
            $0.progress.records += records
        }
    }

    /// Fails unless so many more bytes would fit.
    func expect(bytes: Int) throws(Failure) {
        guard bytes > maxBytes - progress.bytes else { return }
        throw Failure(.maxBytes, "the feed is larger than max_bytes (\(maxBytes) bytes)", hint: Self.hint)
    }

    func add(bytes: Int) throws(Failure) {
        try expect(bytes: bytes)
        state.withLock { $0.progress.bytes += bytes }
    }

    /// Takes back the bytes of a body that was dropped.
    func refund(bytes: Int) { state.withLock { $0.progress.bytes -= bytes } }

    private static let hint = "Raise that limit if this is as it should be."
}
