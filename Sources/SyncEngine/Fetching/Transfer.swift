import SyncdBytes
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

    /// It will not be used.
    func refund(_ meter: Meter) { if isMetered { meter.refund(bytes: body.count) } }
}

/// A failure that another attempt may not meet.
struct BrokenTransfer: Error {
    let failure: Failure
}

/// One request on the wire. It belongs to the pool's thread until it has ended, and then to its requester's.
final class Transfer: HTTPReceiver, @unchecked Sendable {
    /// How much is read of a body that is not a page.
    private static let explanationLimit = 1 << 18

    let request: HTTPRequest
    let sent = ThisProcess.uptime
    private(set) var outcome: Result<Download, any Error> = .failure(Failure.refreshCancelled)
    private(set) var took = Duration.zero
    private let url: HTTPURL
    private let context: FetchContext
    private let ended: Monitor<[Transfer]>
    private var answer: (head: HTTPHead, writer: BodyWriter, isPage: Bool)?

    /// `url` is that of the request without its secrets. It adds itself to `ended`.
    init(_ request: HTTPRequest, to url: HTTPURL, context: FetchContext, ended: Monitor<[Transfer]>) {
        (self.request, self.url, self.context, self.ended) = (request, url, context, ended)
    }

    func receive(_ head: HTTPHead) throws {
        let encoding = head.headers.values("Content-Encoding").joined(separator: ",")
        if context.options.isWhole(head), !context.options.emptyOn.contains(head.status) {
            let length = head.headers["Content-Length"].flatMap { Int($0) }
            if let length, encoding.isEmpty { try context.meter.expect(bytes: length) }
            answer = (head, try context.makeWriter(contentEncoding: encoding), true)
        } else {
            let meter = Meter(maxBytes: Self.explanationLimit, maxPages: 1)
            let decoding = try? context.makeWriter(contentEncoding: encoding, meter: meter)
            answer = (head, try decoding ?? context.makeWriter(meter: meter), false)
        }
    }

    func receive(_ piece: ByteSlice) throws { try answer?.writer.write(piece) }

    func end(_ result: Result<HTTPHead, any Error>) {
        outcome = Result { try download(after: result) }
        (answer, took) = (nil, ThisProcess.uptime - sent)
        ended.update { $0.append(self) }
    }

    private func download(after result: Result<HTTPHead, any Error>) throws -> Download {
        do {
            _ = try result.get()
            if answer?.isPage == true { try answer?.writer.finish() }
        } catch  where answer?.isPage != false || context.transferCancellation.isCancelled {
            answer?.writer.discard()
            throw explain(error)
        } catch {
            // The status says all that is needed, however its explanation ended.
        }
        guard let answer else { throw Failure(.network, "\(url.shown) sent no answer") }
        return Download(url: url, head: answer.head, body: answer.writer.body, isMetered: answer.isPage)
    }

    private func explain(_ error: any Error) -> any Error {
        if let failure = (error as? Failure)?.placed(at: url.shown), failure.code == .compression {
            // A damaged body may come whole next time, but a coding that the head names will be the same.
            return answer != nil ? BrokenTransfer(failure: failure) : failure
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

extension RequestOptions {
    /// A 206 is part of a document, unless the configuration pages by `Range`.
    func isWhole(_ head: HTTPHead) -> Bool {
        head.isSuccess && (head.status != 206 || headers.contains { $0.name.lowercased() == "range" })
    }
}
