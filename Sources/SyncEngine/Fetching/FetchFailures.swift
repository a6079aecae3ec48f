import SyncdModel

extension Failure.Code {
    /// No complete answer came.
    package static let network = Self(rawValue: "network")
    package static let tls = Self(rawValue: "tls")
    /// The answer's status is not a success.
    package static let httpStatus = Self(rawValue: "http_status")
    package static let redirect = Self(rawValue: "redirect")
    /// A link leads away from the feed's origin.
    package static let otherOrigin = Self(rawValue: "other_origin")
    /// Paging loops, or ends too soon.
    package static let paging = Self(rawValue: "paging")
    /// A secret cannot be read, or the answer of `token_url` holds no token.
    package static let credentials = Self(rawValue: "credentials")
    package static let compression = Self(rawValue: "compression")
    /// The feed's `url` cannot be requested, or its file cannot be read.
    package static let source = Self(rawValue: "source")
    package static let timeout = Self(rawValue: "timeout")
    package static let maxBytes = Self(rawValue: "max_bytes")
    package static let maxPages = Self(rawValue: "max_pages")
    package static let maxTime = Self(rawValue: "max_time")
}

extension Failure {
    /// The same, with the place where it happened in front.
    func placed(at place: String?) -> Failure {
        guard let place, code != .cancelled, !message.hasPrefix(place) else { return self }
        return Failure(code, "\(place): \(message)", hint: hint)
    }
}
