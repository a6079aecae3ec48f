import SyncdHTTPClient
import SyncdModel
import SyncdPosix

/// The request for one page until it has its answer, through credentials, redirects and retries. It says what to send
/// next and is told what came of that. Its requester does the sending and the waiting.
final class Exchange {
    /// The conditional headers to send to a URL.
    typealias Conditions = (HTTPURL) -> HTTPHeaders

    private struct Attempt {
        let grant: Credentials.Grant
        let first: HTTPURL
        var route: Route
        var redirects = 0
    }

    static let redirectLimit = 10

    /// A success, a 304 or what stands for an empty list. All else is a failure.
    private(set) var outcome: Result<Download, any Error>?
    /// When its back-off ends.
    private(set) var notBefore = ContinuousClock.now
    /// Of the last answer. 0 if there was none, as when no token could be bought.
    private(set) var status = 0
    /// Whether the last answer said that there are too many requests.
    private(set) var isThrottled = false
    private let page: PageRequest
    private let context: FetchContext
    private let conditions: Conditions
    private let judge: (Download) -> Verdict?
    private var attempt: Attempt?
    private var attempts = 1
    private var hasRenewed = false

    init(
        _ page: PageRequest, context: FetchContext, conditions: @escaping Conditions = { _ in [:] },
        judge: @escaping (Download) -> Verdict? = { _ in nil }
    ) {
        (self.page, self.context, self.conditions, self.judge) = (page, context, conditions, judge)
    }

    /// Whether its failure says nothing of what was asked for, so that any other request would meet it too.
    var isFailureGeneral: Bool { status == 0 || status == 401 || isThrottled }

    /// It blocks while a token is bought.
    func nextRequest() throws -> (request: HTTPRequest, url: HTTPURL) {
        (status, isThrottled) = (0, false)
        let current = try attempt ?? makeAttempt()
        attempt = current
        return (current.route.outgoing(conditions: conditions(current.route.url)), current.route.url)
    }

    /// Afterwards it has an outcome, or else a next request.
    func take(_ transfer: Transfer) {
        do {
            try take(try transfer.outcome.get(), of: transfer)
        } catch let broken as BrokenTransfer {
            retry(after: broken.failure, wait: Retry.backOff(afterAttempt: attempts))
        } catch {
            fail(error)
        }
    }

    func fail(_ error: any Error) {
        (outcome, attempt) = (.failure(error), nil)
    }

    private func makeAttempt() throws -> Attempt {
        let grant = try context.credentials.grant(for: context)
        let request = try page.filled(with: grant.secrets.values)
        return Attempt(grant: grant, first: request.url, route: Route(request, grant: grant, context: context))
    }

    private func take(_ download: Download, of transfer: Transfer) throws {
        guard var current = attempt.take() else { return }
        var download = download
        (status, download.isFromOwnOrigin) = (download.head.status, current.route.isAtOwnOrigin)
        if try current.route.advance(after: &download.head, to: transfer.request) {
            guard current.redirects < Self.redirectLimit else {
                throw Failure(.redirect, "\(current.first.shown) redirects more than \(Self.redirectLimit) times")
            }
            current.redirects += 1
            attempt = current
        } else if status == 401, download.isFromOwnOrigin, !hasRenewed,
            try context.credentials.noteRefusal(of: current.grant)
        {
            hasRenewed = true
            context.observer?(.retry(reason: "the credentials were refused, and are renewed", wait: .zero))
        } else {
            try settle(download, sent: transfer.sent)
        }
    }

    private func settle(_ download: Download, sent: Duration) throws {
        var download = download
        let head = download.head
        let verdict = judge(download) ?? (context.options.emptyOn.contains(head.status) ? .empty : nil)
        download.isEmpty = verdict == .empty
        let isAccepted = download.isEmpty || (verdict == nil && (context.options.isWhole(head) || head.status == 304))
        let limits = RateLimitHeaders(head.headers)
        if download.isFromOwnOrigin, let quota = context.throttle.quota {
            if let reset = limits.reset {
                quota.noteUsedUp(for: reset)
            } else if isAccepted, limits.remaining != nil {
                quota.noteRenewed(since: sent)
            }
        }
        let asked = (!isAccepted || head.status >= 400 ? limits.retryAfter : nil) ?? limits.reset
        let isInTime = asked.map { .now + $0 < context.deadline } ?? true
        if let asked, isInTime { context.throttle.hold(for: asked) }
        // A token server that has given a token is not asked again soon.
        if let asked, !(context.isForToken && isAccepted) { context.memory.notePause(asked) }
        guard !isAccepted else {
            outcome = .success(download)
            return
        }

        download.refund(context.meter)
        let refusal = try Refusal(download, verdict: verdict, redactor: context.redactor)
        var failure = refusal.failure
        isThrottled = refusal.isThrottling
        guard refusal.isWorthRetrying else { throw failure }
        if let asked { failure.hint = "The server asks for a pause of \(asked.components.seconds) seconds." }
        if !isInTime, attempts <= context.options.retries {
            throw Failure(.maxTime, "a retry would come after max_time: \(failure.message)", hint: failure.hint)
        }
        if isThrottled, asked == nil, attempts > context.options.retries {
            context.memory.notePause(Retry.unnamedPause)
        }
        retry(after: failure, wait: asked.flatMap { $0 > .zero ? $0 : nil } ?? Retry.backOff(afterAttempt: attempts))
    }

    private func retry(after failure: Failure, wait: Duration) {
        guard attempts <= context.options.retries else {
            var failure = failure
            if attempts > 1 { failure.message += " (after \(attempts) attempts)" }
            return fail(failure)
        }
        (attempt, attempts, notBefore) = (nil, attempts + 1, .now + wait)
        context.observer?(.retry(reason: context.redactor.redact(failure.message), wait: wait))
    }
}
