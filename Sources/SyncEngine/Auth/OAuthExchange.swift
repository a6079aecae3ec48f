import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// Buys an OAuth2 access token with the client's credentials (RFC 6749, 4.4) or a refresh token (6).
struct OAuthExchange {
    let client: OAuthClient
    let secrets: SecretValues.Reading
    let slot: TokenSlot
    let feed: FetchContext

    func run() throws -> Token {
        do {
            guard let configured = client.refreshToken else { return try token(in: ask(refreshToken: nil)) }
            guard let file = feed.tokens.file else { throw Failure(.credentials, "a refresh token needs a store") }
            return try file.spend(secrets[.secret(configured)], cancellation: feed.cancellation) { current, save in
                feed.redactor.add(current)
                let answer = try ask(refreshToken: current)
                if case .string(let new)? = answer.document?["refresh_token"], !new.isEmpty, new != current {
                    feed.redactor.add(new)
                    try save(new)
                }
                return try token(in: answer)
            }
        } catch let failure as Failure {
            throw failure.placed(at: "cannot get an OAuth2 token")
        }
    }

    private func token(in answer: TokenAnswer) throws(Failure) -> Token {
        guard case .string(let token)? = answer.document?["access_token"], !token.isEmpty else {
            throw answer.failure(lacking: "access_token", hint: "Check `token_url` and the credentials.")
        }
        return Token(
            headers: ["Authorization": "Bearer \(token)"], answer: answer.document, asked: answer.asked,
            isKeptUntilRefused: client.refreshToken != nil)
    }

    /// A server must take the client in the header, but many take it only in the form.
    private func ask(refreshToken: String?) throws -> TokenAnswer {
        let known = client.secret == nil ? .body : client.place ?? slot.clientPlace.withLock { $0 }
        var refusal: Failure?
        for place in known.map({ [$0] }) ?? [.basic, .body] {
            let request = request(refreshToken: refreshToken, place: place)
            let answer = try TokenAnswer(to: request, for: feed, isIrrevocable: refreshToken != nil)
            guard let failure = answer.refusal else {
                if answer.document?["access_token"] != nil { slot.clientPlace.withLock { $0 = place } }
                return answer
            }
            if refreshToken != nil, answer.document?["error"] == .string("invalid_grant") {
                // The server knew the client, so what it said of the other place is beside the point.
                refusal = failure
                refusal?.hint =
                    "The refresh token is spent or revoked. Put back the store's .tokens file, or grant access again."
            } else if refusal == nil {
                refusal = failure
            } else if refusal?.message != failure.message {
                refusal?.message += "; and with the client in the form, \(failure.message)"
            }
        }
        throw refusal ?? Failure(.credentials, "no token was asked for")
    }

    private func request(refreshToken: String?, place: OAuthClient.Place) -> RequestOptions {
        var request = RequestOptions(location: .http(Template(client.tokenURL)))
        var fields: [(name: String, content: Setting.Content?)] = [
            ("grant_type", .plain(refreshToken == nil ? "client_credentials" : "refresh_token")),
            ("refresh_token", refreshToken.map { .plain($0) }), ("scope", client.scope.map { .plain($0) }),
        ]
        if place == .basic, let secret = client.secret {
            // RFC 6749, 2.3.1: each half is form-encoded first.
            let halves = [client.id, .secret(secret)].map { Setting.Content.plain(HTTPURL.encode(secrets[$0].utf8)) }
            request.authentication = .basic(user: halves[0], password: halves[1])
        } else {
            fields += [("client_id", client.id), ("client_secret", client.secret.map { .secret($0) })]
        }
        fields.removeAll { field in client.parameters.contains { $0.name == field.name } }
        let own = fields.compactMap { name, content in content.map { Setting(name: name, content: $0) } }
        (request.method, request.form) = ("POST", own + client.parameters)
        return request
    }
}
