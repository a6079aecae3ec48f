import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// A response that was read to its end.
struct Download {
    /// The URL that answered, after redirects.
    var url: HTTPURL
    var head: HTTPHead
    /// Only the start of it, unless the status is a success.
    var body: SpillBuffer
}

/// Gets answers for one thread, over connections that it keeps: with credentials, redirects and retries.
final class Requester {
    struct Request {
        var method: String
        var url: HTTPURL
        var body: [UInt8]?
        var contentType = "application/json"
        /// The conditional headers to send to a URL.
        var conditions: (HTTPURL) -> HTTPHeaders = { _ in [:] }
    }

    static let redirectLimit = 10
    /// How much is read of a body that is not a page.
    private static let explanationLimit = 1 << 18

    private let context: FetchContext
    private let session: HTTPSession

    init(_ context: FetchContext) throws(HTTPError) {
        self.context = context
        session = try HTTPSession(.network(environment: context.environment))
    }

    func get(_ page: PageRequest, conditions: @escaping (HTTPURL) -> HTTPHeaders = { _ in [:] }) throws -> Download {
        try get(Request(method: context.options.method, url: page.url, body: page.body?.bytes, conditions: conditions))
    }

    /// Gives a success, a 304 or a status of `empty_on`, and throws for all else.
    func get(_ request: Request) throws -> Download {
        var attempt = 1
        var hasRenewedToken = false
        while true {
            let token = try context.memory.tokens.token(for: context)
            var failure: Failure
            var wait = Retry.backOff(afterAttempt: attempt)
            do {
                let download = try follow(request, token: token)
                let head = download.head
                if let token, head.status == 401, download.url.origin == request.url.origin, !hasRenewedToken {
                    context.memory.tokens.forget(token)
                    hasRenewedToken = true
                    continue
                }
                let asked = Retry.askedWait(head)
                let isInTime = asked.map { .now + $0 < context.deadline } ?? true
                if let asked, isInTime { context.throttle.hold(for: asked) }
                // A token server that has given a token is not asked again soon.
                if let asked, !(context.isForToken && isUsable(head)) { context.memory.notePause(asked) }
                if isUsable(head) { return download }
                failure = try refusal(download, isOwnOrigin: download.url.origin == request.url.origin)
                if let asked, Retry.isWorthwhile(head) {
                    failure.hint = "The server asks for a pause of \(asked.components.seconds) seconds."
                    // The throttle does the waiting, for every thread.
                    if asked > .zero { wait = .zero }
                }
                guard Retry.isWorthwhile(head) else { throw failure }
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

    private func isUsable(_ head: HTTPHead) -> Bool {
        // A 206 is part of a document, unless the configuration pages by `Range`.
        let isWhole = head.status != 206 || context.credentials.openHeaders["Range"] != nil
        return (head.isSuccess && isWhole) || head.status == 304 || context.options.emptyOn.contains(head.status)
    }

    private func follow(_ first: Request, token: String?) throws -> Download {
        var request = first
        for _ in 0...Self.redirectLimit {
            try context.throttle.awaitTurn(before: context.deadline, context.cancellation)
            let isOwnOrigin = request.url.origin == first.url.origin
            let download = try transfer(outgoing(request, isOwnOrigin: isOwnOrigin, token: token), to: request.url)
            let status = download.head.status
            guard [301, 302, 303, 307, 308].contains(status), let location = download.head.headers["Location"] else {
                return download
            }
            guard var target = request.url.resolving(location) else {
                throw Failure(.redirect, "\(request.url.shown) redirects to what is not an http or https URL")
            }
            target.userInfo = nil
            request.url = target.origin == first.url.origin ? target : try withoutSecrets(target)
            if status == 303 || (status < 303 && request.method == "POST") {
                (request.method, request.body) = ("GET", nil)
            }
        }
        throw Failure(.redirect, "\(first.url.shown) redirects more than \(Self.redirectLimit) times")
    }

    /// A redirect often repeats the query that it was asked with.
    private func withoutSecrets(_ target: HTTPURL) throws(Failure) -> HTTPURL {
        var url = target
        url.removeParameters { parameter in
            context.credentials.secretQuery.contains { $0 == parameter }
                || context.redactor.findsSecret(in: parameter.value)
        }
        guard !context.redactor.findsSecret(in: url.path + "?" + (url.query ?? "")) else {
            throw Failure(.redirect, "a redirect to another origin, \(url.origin), has a secret in its URL")
        }
        return url
    }

    private func outgoing(_ request: Request, isOwnOrigin: Bool, token: String?) -> HTTPRequest {
        let (credentials, files) = (context.credentials, context.options.tls)
        var url = request.url
        var headers = credentials.openHeaders
        var tls = TLSSettings(authority: files.authority)
        if isOwnOrigin {
            let present = url.parameters.map(\.name)
            for (name, value) in credentials.secretQuery where !present.contains(name) { url.addParameter(name, value) }
            for field in credentials.secretHeaders.fields { headers.add(field.name, field.value) }
            if let token { headers["Authorization"] = "Bearer \(token)" }
            (tls.certificate, tls.key) = (files.certificate, files.key)
        }
        tls.alsoTrustsSystem = !isOwnOrigin || context.isForToken
        var defaults: HTTPHeaders = [
            "User-Agent": "syncd", "Accept": "application/json, */*;q=0.8", "Accept-Encoding": "gzip",
        ]
        if request.body != nil { defaults["Content-Type"] = request.contentType }
        for field in defaults.fields + request.conditions(request.url).fields where headers[field.name] == nil {
            headers.add(field.name, field.value)
        }
        var outgoing = HTTPRequest(
            method: request.method, url: url.text, headers: headers, body: request.body,
            timeout: context.options.timeout)
        outgoing.tls = tls
        return outgoing
    }

    private func transfer(_ request: HTTPRequest, to url: HTTPURL) throws -> Download {
        var answer: (head: HTTPHead, writer: BodyWriter, isPage: Bool)?
        do {
            try session.stream(request, cancellation: context.cancellation) { head in
                let isPage = head.isSuccess && isUsable(head) && !context.options.emptyOn.contains(head.status)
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
        } catch  where answer?.isPage != false || context.cancellation.isCancelled {
            answer?.writer.discard()
            throw Self.explain(error, at: url, isInBody: answer != nil)
        } catch {
            // The status says all that is needed, however its explanation ended.
        }
        guard let answer else { throw Failure(.network, "\(url.shown) sent no answer") }
        return Download(url: url, head: answer.head, body: answer.writer.body)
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

    private func refusal(_ download: Download, isOwnOrigin: Bool) throws -> Failure {
        let status = download.head.status
        let words = context.redactor.excerpt(of: try download.body.bytes(at: 0, upTo: 4096))
        // The markup of an error page explains nothing.
        let quote = words.isEmpty || words.hasPrefix("<") ? "" : ": \(words)"
        var failure = Failure(.httpStatus, "\(download.url.shown) answered with HTTP status \(status)\(quote)")
        if status == 401 || status == 403 {
            failure.hint =
                isOwnOrigin
                ? "Check the credentials." : "A redirect led to this other origin, which gets no secrets."
        }
        return failure
    }
}
