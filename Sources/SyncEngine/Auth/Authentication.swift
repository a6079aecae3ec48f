/// Where to read a secret, anew at each refresh.
package enum Secret: Sendable, Hashable {
    case environment(String)
    case file(String)
    case credential(String)
    /// A program and its arguments, and the directory to run it in.
    case command([String], directory: String)
}

/// A feed's `auth`.
package enum Authentication: Sendable, Equatable {
    case bearer(Secret)
    case basic(user: Setting.Content, password: Setting.Content)
    case digest(user: Setting.Content, password: Setting.Content)
    case aws(AWSSigning)
    case oauth2(OAuthClient)
    indirect case login(Login)

    var secrets: [Secret] {
        switch self {
        case .bearer(let token): return [token]
        case .basic(let user, let password), .digest(let user, let password): return user.secrets + password.secrets
        case .aws(let signing):
            return signing.keyID.secrets + [signing.secret, signing.sessionToken].compactMap(\.self)
        case .login(let login): return login.request.secrets
        case .oauth2(let client):
            let own: [Secret] = [client.secret, client.refreshToken].compactMap(\.self)
            return client.id.secrets + own + client.parameters.flatMap(\.content.secrets)
        }
    }
}

package struct AWSSigning: Sendable, Equatable {
    package var region: String
    package var service: String
    package var keyID: Setting.Content
    package var secret: Secret
    package var sessionToken: Secret?

    package init(region: String, service: String, keyID: Setting.Content, secret: Secret) {
        (self.region, self.service, self.keyID, self.secret) = (region, service, keyID, secret)
    }
}

package struct OAuthClient: Sendable, Equatable {
    /// Where the request for a token carries the client's id and secret.
    package enum Place: String, Sendable, CaseIterable { case basic, body }

    package var tokenURL: String
    package var id: Setting.Content
    package var secret: Secret?
    package var scope: String?
    package var refreshToken: Secret?
    /// Further fields of the form, which replace syncd's own of the same name.
    package var parameters: [Setting] = []
    /// Nil to try both.
    package var place: Place?

    package init(tokenURL: String, id: Setting.Content) { (self.tokenURL, self.id) = (tokenURL, id) }
}

package struct Login: Sendable, Equatable {
    package var request: RequestOptions
    /// Where the answer holds the token. Without it, the answer's cookies are sent.
    package var token: Path?
    /// The header that carries the token as it is. Without it, the token is a bearer.
    package var header: String?

    package init(request: RequestOptions) { self.request = request }
}
