import SyncEngine

extension FeedReader {
    /// They are no errors, since feeds may share them through an anchor.
    func warnOfIdleSettings(in feed: Feed) {
        func warn(_ keys: [FeedKey], _ reason: String) {
            for key in keys { section[key]?.keyNode.warn("`\(key.rawValue)` has no effect here: \(reason)") }
        }
        if case .file = feed.request.location {
            warn([.auth, .headers, .query, .body, .form, .tls], "it is for requests, and a file makes none")
        }
        if section[.forEach] == nil, section[.windows] == nil {
            warn([.onError], "it is for the parts of `for_each` or `windows`. For bad records there is `on_reject`")
        }
        if !feed.mayWriteTimes {
            warn([.zone], "it is for the times in a request. Those of the records take a `zone` in the `map`")
        }
    }
}

extension Feed {
    fileprivate var mayWriteTimes: Bool {
        switch request.authentication {
        case .login, .oauth2: true
        default: windows != nil || incremental != nil || request.placeholders.contains { $0.format != nil }
        }
    }
}
