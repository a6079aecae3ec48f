import Glibc
import SyncdHTTPClient
import SyncdPosix

/// Makes requests on threads of its own, because libcurl blocks and the task pool has only a thread for each core.
final class Transport: Sendable {
    /// More reads than this wait their turn, so that a thousand tasks do not need a thousand threads.
    static let concurrentReadLimit = 8
    /// How long a thread keeps its connection for another request.
    private static let idleTime = Duration.seconds(5)

    private struct Job {
        let request: HTTPRequest
        let cancellation: Cancellation
        let continuation: CheckedContinuation<Result<HTTPResponse, HTTPError>, Never>
    }

    private struct Pool {
        var waiting: [Job] = []
        var threads = 0
        var idleThreads = 0
    }

    private let socket: String
    private let threadLimit: Int
    private let pool = Monitor(Pool())

    init(socket: String, threadLimit: Int) {
        self.socket = socket
        self.threadLimit = threadLimit
    }

    /// Gives a response of any status.
    func send(_ request: HTTPRequest) async throws(CacheError) -> HTTPResponse {
        let cancellation = Cancellation()
        let result = await withTaskCancellationHandler {
            await withCheckedContinuation {
                submit(Job(request: request, cancellation: cancellation, continuation: $0))
            }
        } onCancel: {
            cancellation.cancel()
            failWaitingJobs(with: Self.cancelled) { $0.cancellation === cancellation }
        }
        do { return try result.get() } catch {
            switch error.kind {
            case .cancelled: throw .cancelled
            case .cannotConnect(errno: EACCES), .cannotConnect(errno: EPERM): throw .permissionDenied(socket: socket)
            case .cannotConnect(errno: let code) where [0, ENOENT, ENOTDIR, ECONNREFUSED].contains(code):
                throw .daemonNotRunning(socket: socket)
            default: throw .connectionFailed(reason: error.description)
            }
        }
    }

    private static var cancelled: HTTPError { HTTPError(.cancelled, "the request was cancelled") }

    private func submit(_ job: Job) {
        let needsThread = pool.update { pool in
            // Read under the lock, so that a cancellation is either seen here or finds the job.
            guard !job.cancellation.isCancelled else {
                job.continuation.resume(returning: .failure(Self.cancelled))
                return false
            }
            pool.waiting.append(job)
            guard pool.waiting.count > pool.idleThreads, pool.threads < threadLimit else { return false }
            pool.threads += 1
            return true
        }
        guard needsThread else { return }
        do { try Worker { self.work() } } catch {
            pool.withLock { $0.threads -= 1 }
            failWaitingJobs(with: HTTPError(.invalid, error.description)) { _ in true }
        }
    }

    private func failWaitingJobs(with error: HTTPError, where isAffected: (Job) -> Bool) {
        let jobs = pool.withLock { pool in
            defer { pool.waiting.removeAll(where: isAffected) }
            return pool.waiting.filter(isAffected)
        }
        for job in jobs { job.continuation.resume(returning: .failure(error)) }
    }

    private func work() {
        let session = Result { () throws(HTTPError) in try HTTPSession(.unixSocket(path: socket)) }
        while let job = nextJob() {
            let result = Result { () throws(HTTPError) in
                try session.get().send(job.request, cancellation: job.cancellation)
            }
            job.continuation.resume(returning: result)
        }
    }

    /// Nil ends the thread, which is then no longer counted.
    private func nextJob() -> Job? {
        pool.withLock { $0.idleThreads += 1 }
        while true {
            let wasCalled = pool.wait(timeout: Self.idleTime) { $0.waiting.isEmpty ? nil : () } != nil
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
