import Glibc
import SyncdHTTPClient
import SyncdPosix

/// Makes requests on threads of its own, because libcurl and SQLite block and the task pool has only a thread for each
/// core.
final class Transport: Sendable {
    /// More reads than this wait their turn, so that a thousand tasks do not need a thousand threads.
    static let concurrentReadLimit = 8

    /// Makes one request. The session is the thread's own, and the first request to a socket opens it.
    typealias Work = @Sendable (inout HTTPSession?, Cancellation) throws(CacheError) -> HTTPResponse

    private final class Job: Sendable {
        let cancellation = Cancellation()
        private let work: Monitor<Work?>
        private let caller = Monitor<CheckedContinuation<Result<HTTPResponse, CacheError>, Never>?>(nil)

        init(_ work: @escaping Work) { self.work = Monitor(work) }

        func start(_ continuation: CheckedContinuation<Result<HTTPResponse, CacheError>, Never>) {
            caller.withLock { $0 = continuation }
            if cancellation.isCancelled { finish(.failure(.cancelled)) }
        }

        /// It lets go of the work first, so that a caller who has the answer also has the last hold on its store.
        func perform(on session: inout HTTPSession?) -> Result<HTTPResponse, CacheError> {
            guard let work = work.withLock({ $0.take() }), !cancellation.isCancelled else {
                return .failure(.cancelled)
            }
            return Result { () throws(CacheError) in try work(&session, cancellation) }
        }

        /// Only the first result counts.
        func finish(_ result: Result<HTTPResponse, CacheError>) {
            caller.withLock { $0.take() }?.resume(returning: result)
        }
    }

    private struct Pool {
        var waiting: [Job] = []
        var threads = 0
        var idleThreads = 0
    }

    private let threadLimit: Int
    /// How long a thread keeps its connection for another request.
    private let idleTime: Duration
    private let pool = Monitor(Pool())

    init(threadLimit: Int, idleTime: Duration) { (self.threadLimit, self.idleTime) = (threadLimit, idleTime) }

    static func work(sending request: HTTPRequest, to socket: String) -> Work {
        { (session, cancellation) throws(CacheError) in
            do throws(HTTPError) {
                let open = if let session { session } else { try HTTPSession(.unixSocket(path: socket)) }
                session = open
                return try open.send(request, cancellation: cancellation)
            } catch {
                switch error.kind {
                case .cancelled: throw .cancelled
                case .cannotConnect(errno: EACCES), .cannotConnect(errno: EPERM):
                    throw .permissionDenied(socket: socket)
                case .cannotConnect(errno: let code) where [0, ENOENT, ENOTDIR, ECONNREFUSED].contains(code):
                    throw .daemonNotRunning(socket: socket)
                default: throw .connectionFailed(reason: error.description)
                }
            }
        }
    }

    func run(_ work: @escaping Work) async throws(CacheError) -> HTTPResponse {
        let job = Job(work)
        let result = await withTaskCancellationHandler {
            await withCheckedContinuation {
                job.start($0)
                submit(job)
            }
        } onCancel: {
            job.cancellation.cancel()
            job.finish(.failure(.cancelled))
        }
        return try result.get()
    }

    private func submit(_ job: Job) {
        let needsThread = pool.update { pool in
            pool.waiting.append(job)
            guard pool.waiting.count > pool.idleThreads, pool.threads < threadLimit else { return false }
            pool.threads += 1
            return true
        }
        guard needsThread else { return }
        do { try Worker { self.work() } } catch {
            let stranded = pool.withLock { pool in
                pool.threads -= 1
                defer { pool.waiting = [] }
                return pool.waiting
            }
            for job in stranded { job.finish(.failure(.connectionFailed(reason: error.description))) }
        }
    }

    private func work() {
        Signals.holdFailedWrites()
        var session: HTTPSession?
        while let job = nextJob() { job.finish(job.perform(on: &session)) }
    }

    /// Nil ends the thread, which is then no longer counted.
    private func nextJob() -> Job? {
        pool.withLock { $0.idleThreads += 1 }
        while true {
            let wasCalled = pool.wait(timeout: idleTime) { $0.waiting.isEmpty ? nil : () } != nil
            let (job, isDone) = pool.withLock { pool -> (Job?, Bool) in
                if wasCalled, pool.waiting.isEmpty { return (nil, false) }
                pool.idleThreads -= 1
                guard pool.waiting.isEmpty else { return (pool.waiting.removeFirst(), true) }
                pool.threads -= 1
                return (nil, true)
            }
            if isDone { return job }
        }
    }
}
