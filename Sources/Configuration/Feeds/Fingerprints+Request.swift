import SyncEngine
import SyncdModel

extension Template: Hashed {
    var term: Term { description.term.adding(["secrets": placeholders.compactMap(\.secret).ifSet]) }
}

extension RequestOptions.Location: Hashed { var term: Term { template.term } }

extension JSONTemplate: Hashed {
    var term: Term {
        let filled = placeholders.map { Term.of($0.written, $0.secret) }
        return written.term.adding(["placeholders": filled.ifSet])
    }
}

extension TimeWriter: Hashed {
    var term: Term {
        switch self {
        case .standard: .of()
        case .epoch(let unit): .of(String(unit))
        case .pattern(let pattern): pattern.term
        }
    }
}

extension Setting: Hashed { var term: Term { .of(name, content) } }

extension Setting.Content: Hashed {
    var term: Term {
        switch self {
        case .plain(let text): .text(text)
        case .secret(let secret): secret.term
        case .template(let template): .of("template", template)
        }
    }
}

extension Secret: Hashed {
    var term: Term {
        switch self {
        case .environment(let name): .of("env", name)
        case .file(let path): .of("file", path)
        case .credential(let name): .of("credential", name)
        case .command(let words, _): .of("command", words)
        }
    }
}

extension Authentication: Hashed {
    var term: Term {
        switch self {
        case .bearer(let token): .of(token)
        case .basic(let user, let password): .of(user, password)
        case .digest(let user, let password): .of("digest", user, password)
        case .aws(let aws): .of("aws", aws.region, aws.service, aws.keyID, aws.secret, aws.sessionToken)
        case .oauth2(let client):
            Term.of(client.tokenURL, client.id, client.secret?.term ?? Term.of(), client.scope).adding([
                "refresh_token": client.refreshToken, "params": client.parameters.ifSet,
                "client_auth": client.place?.rawValue,
            ])
        case .login(let login): .of("login", login.request.terms, login.token, login.header)
        }
    }
}

extension RequestOptions {
    fileprivate var terms: Term { .of(location, method, headers, query, body, form, authentication) }
}
