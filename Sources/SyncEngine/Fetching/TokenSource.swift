import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// Gets and keeps a feed's OAuth2 access token (RFC 6749, 4.4). It outlives a refresh, as servers ration tokens.
final class TokenSource: Sendable {
    struct Client: Sendable, Equatable {
        var url: String
        var authorization: String
        var scope: String?
    }

    private struct Grant {
        var client: Client
        var token: String
        /// Nil if the server did not say how long it lasts.
        var renewal: ContinuousClock.Instant?
    }

    static let answerLimit = 1 << 20

    private let grant = Monitor<Grant?>(nil)

    /// Nil for a feed without OAuth2. Threads that ask together share one request.
    func token(for context: FetchContext) throws -> String? {
        guard let client = context.credentials.client else { return nil }
        let token = try grant.withLock { grant in
            if let grant, grant.client == client, grant.renewal.map({ $0 > .now }) ?? true { return grant.token }
            let new = try Self.request(client, for: context)
            grant = new
            return new.token
        }
        context.redactor.add(token)
        return token
    }

    /// Drops a token that was refused, unless another thread has replaced it already.
    func forget(_ token: String) { grant.withLock { if $0?.token == token { $0 = nil } } }

    /// The next refresh starts with this token only if it worked and is known to last.
    func endRefresh(succeeded: Bool) { grant.withLock { if !succeeded || $0?.renewal == nil { $0 = nil } } }

    private static func request(_ client: Client, for feed: FetchContext) throws -> Grant {
        guard var url = HTTPURL(client.url) else { throw Failure(.source, "`token_url` is not an http or https URL") }
        url.userInfo = nil
        var context = feed
        context.credentials = Credentials()
        context.credentials.secretHeaders["Authorization"] = client.authorization
        context.meter = Meter(maxBytes: answerLimit, maxPages: 1)
        context.throttle = Throttle(spacing: nil)
        context.options.emptyOn = []
        context.isForToken = true
        let scope = client.scope.map { "&scope=" + HTTPURL.encode($0.utf8) } ?? ""
        let request = Requester.Request(
            method: "POST", url: url, body: Array("grant_type=client_credentials\(scope)".utf8),
            contentType: "application/x-www-form-urlencoded")
        let asked = ContinuousClock.now
        let download: Download
        do {
            download = try Requester(context).get(request)
        } catch let failure as Failure where failure.code == .maxBytes {
            throw Failure(.credentials, "the answer of \(url.shown) is larger than \(answerLimit) bytes")
        } catch let failure as Failure {
            throw failure.placed(at: "cannot get an OAuth2 token")
        }
        // The answer is never quoted, because it may hold a token under another name.
        let answer = try? JSONLiteral(parsing: download.body.bytes(at: 0, upTo: answerLimit))
        guard case .string(let token) = answer?["access_token"], !token.isEmpty else {
            throw Failure(.credentials, "the answer of \(url.shown) has no access_token", hint: "Check `token_url`.")
        }
        var renewal: ContinuousClock.Instant?
        if let seconds = answer?["expires_in"]?.scalarText.flatMap(Double.init), seconds > 0, seconds < 1e9 {
            renewal = asked + .seconds(seconds - min(seconds / 4, 60))
        }
        return Grant(client: client, token: token, renewal: renewal)
    }
}
