import SyncClient
import SyncdConfiguration
import SyncdHTTPClient
import SyncdModel
import SyncdPosix
import SyncdQueryServer
import SyncdRuntime

/// A container's store from opening to closing. The container, its `Cache` and its rows share it.
final class Session: LocalEndpoint {
    private struct State {
        /// Nil once it is closing.
        var guest: GuestRuntime?
        var requests = 0
        /// The calls of `run`, each of which ends with its stream.
        var runs: [Int: AsyncStream<Void>.Continuation] = [:]
        var lastRun = 0
    }

    private let state: Monitor<State>
    /// Held through a close or a change of schedule, so that they take turns.
    private let changing = Monitor(())

    /// It opens on a thread of its own, from which the runtime's threads inherit their signal mask.
    init(
        _ store: ModelContainer.Store, environment: [String: String],
        configuration: @escaping @Sendable () throws -> Configuration
    ) throws(CacheError) {
        let access: GuestRuntime.Access =
            switch store {
            case .configured: .write
            case .temporary: .temporary
            case .readOnly: .read
            }
        let opened = Monitor<Result<GuestRuntime, any Error>?>(nil)
        do {
            try Worker {
                Signals.holdFailedWrites()
                let result = Result { try GuestRuntime(configuration(), access: access, environment: environment) }
                opened.update { $0 = result }
            }
            state = Monitor(State(guest: try opened.wait { $0.take() }.get()))
        } catch {
            throw CacheError(error)
        }
    }

    deinit { close() }

    func respond(to request: HTTPRequest, cancellation: Cancellation?) throws(CacheError) -> HTTPResponse {
        try whileOpen { guest in
            let response = try Self.response(of: guest, to: request, cancellation: cancellation)
            guard response.head.isSuccess || state.withLock({ $0.guest != nil }) else { throw CacheError.closed }
            return response
        }
    }

    func version() throws(CacheError) -> String { try whileOpen { try $0.version() } }

    /// A close waits for the end of `body`.
    private func whileOpen<Result>(_ body: (GuestRuntime) throws -> Result) throws(CacheError) -> Result {
        let guest = state.withLock { state in
            state.requests += 1
            return state.guest
        }
        defer { state.update { $0.requests -= 1 } }
        guard let guest else { throw .closed }
        do { return try body(guest) } catch { throw CacheError(error) }
    }

    private static func response(of guest: GuestRuntime, to sent: HTTPRequest, cancellation: Cancellation?) throws
        -> HTTPResponse
    {
        let left = try cancellation.map { _ in try Latch() }
        defer { withExtendedLifetime(left) {} }
        let request = Request(
            method: sent.method, target: Array(sent.url.utf8.dropFirst("http://localhost".utf8.count)),
            headers: sent.headers.fields.map { Header($0.name, $0.value) }, peer: left?.peer)
        let response =
            cancellation?.during({ guest.respond(to: request) }, onCancel: { left?.open() })
            ?? guest.respond(to: request)
        var (head, body) = (HTTPHead(status: response.status), [UInt8]())
        for header in response.headers { head.headers.add(header.name, header.value) }
        try response.readBody { body += $0.unsafeBytes }
        return HTTPResponse(head: head, body: body)
    }

    func run() async {
        let (ending, continuation) = AsyncStream<Void>.makeStream()
        let id = state.withLock { state in
            if state.guest == nil { continuation.finish() }
            state.lastRun += 1
            state.runs[state.lastRun] = continuation
            return state.lastRun
        }
        await onOwnThread { self.updateSchedule() }
        for await _ in ending {}
        state.withLock { $0.runs[id] = nil }
        await onOwnThread { self.updateSchedule() }
    }

    private func updateSchedule() {
        changing.withLock { _ in
            let (guest, isRunning) = state.withLock { ($0.guest, !$0.runs.isEmpty) }
            guest?.keepToSchedule(isRunning)
        }
    }

    /// Blocks until nothing is left.
    func close() {
        changing.withLock { _ in
            let (guest, runs) = state.withLock { ($0.guest.take(), $0.runs.values) }
            for run in runs { run.finish() }
            guest?.interrupt()
            state.wait { $0.requests == 0 ? () : nil }
            guest?.close()
        }
    }
}

/// Keeps work that blocks off the task pool.
func onOwnThread(_ work: @escaping @Sendable () -> Void) async {
    let work = Monitor(Optional(work))
    await withCheckedContinuation { continuation in
        // The thread lets go of the work before the caller goes on, who may count on having the last hold on a store.
        let perform: @Sendable () -> Void = {
            work.withLock { $0.take() }?()
            continuation.resume()
        }
        if (try? Worker(perform)) == nil { perform() }
    }
}

extension CacheError {
    fileprivate init(_ error: any Error) {
        switch error {
        case let known as CacheError: self = known
        case let errors as ConfigurationErrors: self = .invalidConfiguration(lines: errors.lines)
        case let taken as StoreLock.Taken: self = .storeInUse(store: taken.store, by: taken.writer)
        case let failure as Failure: self = .refused(code: failure.code.rawValue, message: failure.description)
        default: self = .refused(code: "system", message: "\(error)")
        }
    }
}
