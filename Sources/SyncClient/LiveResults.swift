import SyncdHTTPClient

/// The rows of a fetch: first as they are, then whenever they differ, prefetched relationships included.
///
/// Each result is read when the loop asks for it, so a slow loop skips to the latest and nothing piles up. The sequence
/// ends when its task is cancelled or its container closes. It throws if the daemon is not running at first, and after that waits for it to
/// come back.
public struct LiveResults<Model: CachedModel>: AsyncSequence, Sendable {
    public typealias Element = [Model]

    let cache: Cache
    let descriptor: FetchDescriptor<Model>

    public func makeAsyncIterator() -> Iterator { Iterator(cache: cache, descriptor: descriptor) }

    public struct Iterator: AsyncIteratorProtocol {
        private static var secondsPerPoll: Int { 30 }
        private static var retryDelays: ClosedRange<Duration> { .milliseconds(50) ... .seconds(2) }

        private let cache: Cache
        private let descriptor: FetchDescriptor<Model>
        /// The last result, as bytes, because `String` equates spellings that the cache keeps apart.
        private var shown: [UInt8]?
        /// The version that was last read. Nil reads again without waiting.
        private var version: String?
        private var isFinished = false

        fileprivate init(cache: Cache, descriptor: FetchDescriptor<Model>) {
            self.cache = cache
            self.descriptor = descriptor
        }

        public mutating func next() async throws(CacheError) -> [Model]? {
            var delay = Self.retryDelays.lowerBound
            while !isFinished, !Task.isCancelled {
                do {
                    if let rows = try await readAfterChange() { return rows }
                    delay = Self.retryDelays.lowerBound
                } catch {
                    switch error {
                    case .cancelled, .closed: isFinished = true
                    case _ where shown != nil && error.isPassing:
                        version = nil
                        try? await Task.sleep(for: delay)
                        delay = Swift.min(delay * 2, Self.retryDelays.upperBound)
                    default:
                        isFinished = true
                        throw error
                    }
                }
            }
            return nil
        }

        /// Nil if the rows are those already shown.
        private mutating func readAfterChange() async throws(CacheError) -> [Model]? {
            let query = try cache.query(for: descriptor)
            if let version { try await waitForChange(in: query.entities ?? [], since: version) }
            let response = try await cache.read(query.target())
            guard let current = response.headers["Syncd-Version"] else {
                throw .connectionFailed(reason: "the answer has no version")
            }
            version = current
            guard response.body != shown else { return nil }
            shown = response.body
            return try await cache.rows(of: Model.self, in: response, at: descriptor.at)
        }

        private func waitForChange(in entities: Set<String>, since version: String) async throws(CacheError) {
            let filter = entities.sorted().map { "&entity=\($0)" }.joined()
            let path = "_changes?since=\(HTTPURL.encode(version.utf8))&limit=1&wait=\(Self.secondsPerPoll)\(filter)"
            let response = try await cache.send(waiting: HTTPRequest(path: path))
            // The version is of another store or too old, and reading again gives a new one.
            if response.status != 410 { try response.check() }
        }
    }
}

extension CacheError {
    /// Whether a daemon that is busy or restarting causes it.
    fileprivate var isPassing: Bool {
        switch self {
        case .daemonNotRunning, .connectionFailed: true
        // A new socket gets its mode a moment after it appears.
        case .permissionDenied: true
        // Too many connections or queries, and the daemon is stopping.
        case .refused(let code, _): code == "53300" || code == "57P01"
        default: false
        }
    }
}
