import SyncdHTTPClient
import SyncdModel
import SyncdPosix

/// Keeps a refresh's exchanges going, as many at a time as `concurrency`, `rate` and the server allow. One thread uses
/// it, and the pool's thread does the sending.
final class Requester {
    /// How soon it notices that the refresh is cancelled.
    private static let longestWait = Duration.milliseconds(100)

    private var pace: Concurrency
    private let context: FetchContext
    private let ended = Monitor<[Transfer]>([])
    /// In the order in which they go out.
    private var waiting: [Exchange] = []
    /// Without an exchange if that has been dropped.
    private var underWay: [(transfer: Transfer, exchange: Exchange?)] = []
    /// What the server's rate limit has left, if it says so.
    private var remaining: Int?
    /// The last that the observer was told of.
    private var delay: Throttle.Delay?

    init(_ context: FetchContext, concurrency: Int = 1) {
        (self.context, pace) = (context, Concurrency(limit: concurrency))
    }

    var concurrency: Int { pace.current }

    /// Whether one more exchange would keep no other waiting.
    var hasRoom: Bool { underWay.count + waiting.count < room }

    private var room: Int { min(concurrency, max(remaining ?? .max, 1)) }

    /// Gives a success, a 304 or what stands for an empty list, and throws for all else. It blocks.
    func get(_ page: PageRequest, judge: @escaping (Download) -> Verdict? = { _ in nil }) throws -> Download {
        let exchange = Exchange(page, context: context, judge: judge)
        defer { dropAll() }
        submit(exchange)
        while true {
            if let outcome = exchange.outcome { return try outcome.get() }
            let cancellation = underWay.isEmpty ? context.cancellation : context.transferCancellation
            guard !cancellation.isCancelled else { throw Failure.refreshCancelled }
            advance(mayWait: true)
        }
    }

    func submit(_ exchange: Exchange) { waiting.append(exchange) }

    /// Its answer is no longer wanted.
    func drop(_ exchange: Exchange) {
        if case .success(let download)? = exchange.outcome { download.refund(context.meter) }
        waiting.removeAll { $0 === exchange }
        guard let index = underWay.firstIndex(where: { $0.exchange === exchange }) else { return }
        underWay[index].exchange = nil
        context.pool.cancel(underWay[index].transfer)
    }

    /// Returns once nothing is under way.
    func dropAll() {
        for exchange in waiting + underWay.compactMap(\.exchange) { drop(exchange) }
        while !underWay.isEmpty { collect(within: Self.longestWait) }
    }

    /// Sends what may go out, and takes in what has come. With `mayWait` it waits a while for that.
    func advance(mayWait: Bool) {
        let count = waiting.count + underWay.count
        let next = send()
        let hasNews = waiting.count + underWay.count < count
        collect(within: mayWait && !hasNews ? min(next.map { $0 - .now } ?? Self.longestWait, Self.longestWait) : .zero)
    }

    /// Gives when it could send more, if only time stands in the way.
    @discardableResult
    func send() -> ContinuousClock.Instant? {
        while underWay.count < room, !waiting.isEmpty {
            let now = ContinuousClock.now
            guard let index = waiting.firstIndex(where: { $0.notBefore <= now }) else {
                return waiting.map(\.notBefore).min()
            }
            let exchange = waiting[index]
            do {
                if let delay = try context.throttle.takeTurn(before: context.deadline) { return note(delay) }
                let (request, url) = try exchange.nextRequest()
                let transfer = Transfer(request, to: url, context: context, ended: ended)
                underWay.append((transfer, exchange))
                context.pool.start(request, to: transfer)
            } catch {
                exchange.fail(error)
            }
            waiting.remove(at: index)
            // Its caller hears of a failure first, which may spare the others from meeting the same.
            if exchange.outcome != nil { return now }
        }
        return nil
    }

    private func note(_ next: Throttle.Delay) -> ContinuousClock.Instant {
        if delay.map({ $0.end <= .now || $0.reason != next.reason }) ?? true {
            delay = next
            context.observer?(.wait(reason: next.reason, next.end - .now))
        }
        return next.end
    }

    private func collect(within timeout: Duration) {
        func take(_ transfers: inout [Transfer]) -> [Transfer]? {
            defer { transfers = [] }
            return transfers.isEmpty ? nil : transfers
        }
        for transfer in (timeout > .zero ? ended.wait(timeout: timeout, until: take) : ended.withLock(take)) ?? [] {
            guard let index = underWay.firstIndex(where: { $0.transfer === transfer }) else { continue }
            let download = try? transfer.outcome.get()
            context.observer?(
                .request(
                    method: transfer.request.method, url: context.redactor.redact(transfer.request.url),
                    status: download?.head.status, bytes: download?.body.count ?? 0, took: transfer.took))
            guard let exchange = underWay.remove(at: index).exchange else {
                download?.refund(context.meter)
                continue
            }
            exchange.take(transfer)
            if let download { adapt(to: download.head, of: transfer, isThrottled: exchange.isThrottled) }
            if exchange.outcome == nil { waiting.insert(exchange, at: 0) }
        }
    }

    private func adapt(to head: HTTPHead, of transfer: Transfer, isThrottled: Bool) {
        if let stated = RateLimitHeaders(head.headers).remaining {
            // Answers overtake each other, so a number a little greater than the last is an older one.
            let last = remaining.flatMap { underWay.isEmpty || stated > $0 + concurrency ? nil : $0 }
            remaining = min(stated, last ?? stated)
        }
        pace.noteAnswer(isThrottled: isThrottled, sent: transfer.sent, now: ThisProcess.uptime)
    }
}
