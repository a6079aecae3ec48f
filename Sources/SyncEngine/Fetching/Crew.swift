import SyncdModel
import SyncdPosix

/// Runs numbered jobs on a few threads, and hands their results to the calling thread in order.
struct Crew<Output: Sendable> {
    private struct State {
        var started = 0
        var delivered = 0
        var results: [Int: Output] = [:]
        var error: (any Error)?
        var isOver = false
    }

    let threads: Int
    /// How far the threads may run ahead of a slow job, which bounds the results that wait in memory.
    let window: Int
    /// Cancelled at the first error, so that the other jobs stop.
    let cancellation: Cancellation

    /// `makeRunner` is called once on each thread. `tick` is called now and then, and may throw to end it all.
    func run(
        jobs count: Int, makeRunner: @escaping @Sendable () throws -> (Int) throws -> Output,
        tick: () throws -> Void, deliver: (Output) throws -> Void
    ) throws {
        let state = Monitor(State())
        var workers: [Worker] = []
        defer {
            state.update { $0.isOver = true }
            cancellation.cancel()
            for worker in workers { worker.join() }
        }
        for _ in 0..<min(threads, count) {
            workers.append(try Worker { [window] in Self.work(state, count: count, window: window, makeRunner) })
        }
        var index = 0
        while index < count {
            let next: Result<Output, any Error>? = state.wait(timeout: .milliseconds(100)) {
                $0.error.map { .failure($0) } ?? $0.results.removeValue(forKey: index).map { .success($0) }
            }
            if let next {
                try deliver(next.get())
                index += 1
                state.update { $0.delivered = index }
            }
            try tick()
        }
    }

    private static func work(
        _ state: Monitor<State>, count: Int, window: Int, _ makeRunner: () throws -> (Int) throws -> Output
    ) {
        do {
            let run = try makeRunner()
            while true {
                let index = state.wait { state -> Int? in
                    if state.isOver || state.error != nil || state.started == count { return count }
                    guard state.started < state.delivered + window else { return nil }
                    state.started += 1
                    return state.started - 1
                }
                guard index < count else { return }
                let output = try run(index)
                state.update { $0.results[index] = output }
            }
        } catch {
            state.update { $0.error = $0.error ?? error }
        }
    }
}
