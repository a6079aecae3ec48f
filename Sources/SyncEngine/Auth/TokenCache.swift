import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// What a login or an OAuth2 exchange has bought: a header, or the cookies of a session.
final class Token: Sendable {
    let headers: HTTPHeaders
    /// Whether a feed's next refresh may start with it.
    let isLasting: Bool
    /// Nil if the server did not say how long it lasts.
    private let renewal: ContinuousClock.Instant?
    private let state: Monitor<(isSpent: Bool, cookies: [HTTPCookie]?)>

    /// The answer's `expires_in` counts from `asked`. Without one, the token lasts only if it `isKeptUntilRefused`.
    init(
        headers: HTTPHeaders, cookies: [HTTPCookie]? = nil, answer: JSONLiteral?, asked: ContinuousClock.Instant,
        isKeptUntilRefused: Bool
    ) {
        let seconds = answer?["expires_in"]?.scalarText.flatMap(Double.init).flatMap { $0 > 0 && $0 < 1e9 ? $0 : nil }
        renewal = seconds.map { asked + .seconds($0 - min($0 / 4, 60)) }
        (self.headers, isLasting, state) = (headers, seconds != nil || isKeptUntilRefused, Monitor((false, cookies)))
    }

    var isGood: Bool { !state.withLock { $0.isSpent } && renewal.map { $0 > .now } != false }

    var cookies: [HTTPCookie]? { state.withLock { $0.cookies } }

    /// A server may renew a session with any answer. Answers overtake each other, so only what one has changed counts.
    func update(cookies new: [HTTPCookie], from old: [HTTPCookie]) {
        let (added, removed) = (new.filter { !old.contains($0) }, old.filter { !new.contains($0) })
        state.withLock { $0.cookies = $0.cookies.map { $0.filter { !(added + removed).contains($0) } + added } }
    }

    func spend() { state.withLock { $0.isSpent = true } }
}

/// The token of one set of credentials. Those who ask for it together share one renewal, and its failure.
final class TokenSlot: Sendable {
    private struct State {
        var token: Token?
        var isRenewing = false
        var failures = 0
        var lastFailure: Failure?
    }

    /// Where the token server has taken the client's id and secret.
    let clientPlace = Monitor<OAuthClient.Place?>(nil)
    private let state = Monitor(State())

    func token(cancellation: Cancellation, renew: () throws(Failure) -> Token) throws(Failure) -> Token {
        let failuresBefore = state.withLock { $0.failures }
        while !cancellation.isCancelled {
            let turn = state.wait(timeout: .milliseconds(50)) { state -> Result<Token?, Failure>? in
                if let token = state.token, token.isGood { return .success(token) }
                if state.failures > failuresBefore, let failure = state.lastFailure { return .failure(failure) }
                guard !state.isRenewing else { return nil }
                state.isRenewing = true
                return .success(nil)
            }
            guard let turn else { continue }
            if let token = try turn.get() { return token }
            let outcome = Result(catching: renew)
            state.update { state in
                (state.token, state.isRenewing) = (try? outcome.get(), false)
                // These two are about the refresh that asked, and not about the credentials.
                guard case .failure(let failure) = outcome, ![.cancelled, .maxTime].contains(failure.code) else {
                    return
                }
                (state.failures, state.lastFailure) = (state.failures + 1, failure)
            }
            return try outcome.get()
        }
        throw .refreshCancelled
    }
}

/// The tokens of all the feeds of one store. They outlive a refresh, as servers ration them.
package final class TokenCache: Sendable {
    struct Key: Equatable {
        let secrets: [String]
        let certificate: String?
        let authentication: Authentication
    }

    /// Secrets that change would otherwise add a slot each time.
    private static let slotLimit = 4000

    let file: TokenFile?
    /// The one that was used last is last.
    private let slots = Monitor<[(key: Key, slot: TokenSlot)]>([])

    /// Replaced refresh tokens are kept beside the store. Without one, none is spent.
    package init(storePath: String? = nil) { file = storePath.map { TokenFile(path: $0 + ".tokens") } }

    func slot(for key: Key) -> TokenSlot {
        slots.withLock { slots in
            let entry = slots.lastIndex { $0.key == key }.map { slots.remove(at: $0) } ?? (key: key, slot: TokenSlot())
            if slots.count == Self.slotLimit { slots.removeFirst() }
            slots.append(entry)
            return entry.slot
        }
    }
}

extension FetchContext {
    /// The token that feeds with these credentials share, or else a new one.
    func token(for authentication: Authentication, secrets: SecretValues.Reading, buy: (TokenSlot) throws -> Token)
        throws(Failure) -> Token
    {
        let key = TokenCache.Key(
            secrets: authentication.secrets.map { secrets[.secret($0)] }, certificate: options.tls.certificate,
            authentication: authentication)
        let slot = tokens.slot(for: key)
        let token = try slot.token(cancellation: cancellation) { () throws(Failure) in
            do { return try buy(slot) } catch { throw failure(from: error) }
        }
        for field in token.headers.fields { redactor.add(field.value) }
        redactor.add(token.cookies ?? [])
        memory.noteUse(of: token)
        return token
    }
}
