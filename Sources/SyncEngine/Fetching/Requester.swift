import SyncdHTTPClient
import SyncdModel
import SyncdPosix

/// A response that was read to its end.
struct Download {
    /// The URL that answered, after redirects.
    var url: HTTPURL
    var head: HTTPHead
    /// Only the start of it, unless the status is a success.
    var body: SpillBuffer
    /// Whether no redirect has led away from the origin that was asked.
    var isFromOwnOrigin = true
    /// Whether `empty_on` or `responses` takes it for a list without records.
    var isEmpty = false
    /// Whether its bytes count against `max_bytes`.
    fileprivate var isMetered: Bool

    var page: Page {
        var page = Page(body: body, path: url.path)
        page.contentType = head.headers["Content-Type"]
        return page
    }
}

/// Gets answers for one thread, over connections that it keeps: with credentials, redirects and retries.
final class Requester {
    /// The conditional headers to send to a URL.
    typealias Conditions = (HTTPURL) -> HTTPHeaders

    static let redirectLimit = 10
    /// How much is read of a body that is not a page.
    private static let explanationLimit = 1 << 18

    private let context: FetchContext
    private let session: HTTPSession

    init(_ context: FetchContext) throws(HTTPError) {
        self.context = context
        session = try HTTPSession(.network(environment: context.environment))
    }

    /// Gives a success, a 304 or what stands for an empty list, and throws for all else.
    func get(
        _ page: PageRequest, conditions: Conditions = { _ in [:] }, judge: (Download) -> Verdict? = { _ in nil }
    ) throws -> Download {
        var attempt = 1
        var hasRenewed = false
        while true {
            let grant = try context.credentials.grant(for: context)
            var failure: Failure
            var wait = Retry.backOff(afterAttempt: attempt)
            do {
                var download = try follow(page.filled(with: grant.secrets.values), grant, conditions)
                let head = download.head
                if head.status == 401, download.isFromOwnOrigin, !hasRenewed,
                    try context.credentials.noteRefusal(of: grant)
                {
                    hasRenewed = true
                    continue
                }
                let verdict = judge(download) ?? (context.options.emptyOn.contains(head.status) ? .empty : nil)
                download.isEmpty = verdict == .empty
                let isAccepted = download.isEmpty || (verdict == nil && (isWhole(head) || head.status == 304))
                let asked = Retry.askedWait(head, isRefusal: !isAccepted)
                let isInTime = asked.map { .now + $0 < context.deadline } ?? true
                if let asked, isInTime { context.throttle.hold(for: asked) }
                // A token server that has given a token is not asked again soon.
                if let asked, !(context.isForToken && isAccepted) { context.memory.notePause(asked) }
                if isAccepted { return download }
                if download.isMetered { context.meter.refund(bytes: download.body.count) }
                let refusal = try Refusal(download, verdict: verdict, redactor: context.redactor)
                failure = refusal.failure
                guard refusal.isWorthRetrying else { throw failure }
                if let asked {
                    failure.hint = "The server asks for a pause of \(asked.components.seconds) seconds."
                    // The throttle does the waiting, for every thread.
                    if asked > .zero { wait = .zero }
                }
                if !isInTime, attempt <= context.options.retries {
                    throw Failure(.maxTime, "a retry would come after max_time: \(failure.message)", hint: failure.hint)
                }
            } catch let broken as BrokenTransfer {
                failure = broken.failure
            }
            guard attempt <= context.options.retries else {
                if attempt > 1 { failure.message += " (after \(attempt) attempts)" }
                throw failure
            }
            guard context.cancellation.sleep(for: wait) else { throw Failure.refreshCancelled }
            attempt += 1
        }
    }

    /// A failure that another attempt may not meet.
    private struct BrokenTransfer: Error {
        let failure: Failure
    }

    /// A 206 is part of a document, unless the configuration pages by `Range`.
    private func isWhole(_ head: HTTPHead) -> Bool {
        head.isSuccess && (head.status != 206 || context.options.headers.contains { $0.name.lowercased() == "range" })
    }

    private func follow(_ first: FilledRequest, _ grant: Credentials.Grant, _ conditions: Conditions) throws -> Download
    {
        var route = Route(first, grant: grant, context: context)
        for _ in 0...Self.redirectLimit {
            try context.throttle.awaitTurn(before: context.deadline, context.cancellation)
            var download = try transfer(route.outgoing(conditions: conditions(route.url)), to: route.url)
            download.isFromOwnOrigin = route.isAtOwnOrigin
            guard try route.advance(after: &download.head) else { return download }
        }
        throw Failure(.redirect, "\(first.url.shown) redirects more than \(Self.redirectLimit) times")
    }

    private func transfer(_ request: HTTPRequest, to url: HTTPURL) throws -> Download {
        var answer: (head: HTTPHead, writer: BodyWriter, isPage: Bool)?
        do {
            try session.stream(request, cancellation: context.transferCancellation) { head in
                let isPage = isWhole(head) && !context.options.emptyOn.contains(head.status)
                let encoding = head.headers.values("Content-Encoding").joined(separator: ",")
                if isPage {
                    let length = head.headers["Content-Length"].flatMap { Int($0) }
                    if let length, encoding.isEmpty { try context.meter.expect(bytes: length) }
                    answer = (head, try context.makeWriter(contentEncoding: encoding), true)
                } else {
                    let meter = Meter(maxBytes: Self.explanationLimit, maxPages: 1)
                    let decoding = try? context.makeWriter(contentEncoding: encoding, meter: meter)
                    answer = (head, try decoding ?? context.makeWriter(meter: meter), false)
                }
            } onBody: { piece in
                try answer?.writer.write(piece)
            }
            if answer?.isPage == true { try answer?.writer.finish() }
        } catch  where answer?.isPage != false || context.transferCancellation.isCancelled {
            answer?.writer.discard()
            throw Self.explain(error, at: url, isInBody: answer != nil)
        } catch {
            // The status says all that is needed, however its explanation ended.
        }
        guard let answer else { throw Failure(.network, "\(url.shown) sent no answer") }
        return Download(url: url, head: answer.head, body: answer.writer.body, isMetered: answer.isPage)
    }

    private static func explain(_ error: any Error, at url: HTTPURL, isInBody: Bool) -> any Error {
        if let failure = (error as? Failure)?.placed(at: url.shown), failure.code == .compression {
            // A damaged body may come whole next time, but a coding that the head names will be the same.
            return isInBody ? BrokenTransfer(failure: failure) : failure
        }
        guard let error = error as? HTTPError else { return error }
        var failure = Failure(.network, "\(url.shown): \(error)")
        switch error.kind {
        case .cancelled: return Failure.refreshCancelled
        case .timedOut: (failure.code, failure.hint) = (.timeout, "If it is only slow, raise `timeout`.")
        case .certificate: (failure.code, failure.hint) = (.tls, "`tls` takes a private `ca`, and a `cert` and `key`.")
        default: break
        }
        return error.isTransient ? BrokenTransfer(failure: failure) : failure
    }
}
