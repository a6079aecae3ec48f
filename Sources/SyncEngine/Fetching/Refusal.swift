import SyncdHTTPClient
import SyncdModel

/// Words an answer that is not a page, and suggests what to do about it.
struct Refusal {
    private(set) var failure: Failure
    private(set) var isWorthRetrying = false
    /// Whether it says that there are too many requests.
    let isThrottling: Bool

    init(_ download: Download, verdict: Verdict? = nil, redactor: Redactor) throws {
        let head = download.head
        let words = redactor.excerpt(of: try download.body.bytes(at: 0, upTo: 4096))
        isThrottling = Retry.isThrottling(head, words: words)
        failure = Failure(
            .httpStatus, "\(download.url.shown) answered with HTTP status \(head.status)",
            hint: isThrottling ? nil : Self.hint(for: download))
        switch verdict {
        case nil, .empty: isWorthRetrying = isThrottling || Retry.isWorthwhile(status: head.status)
        case .fail(let reason): failure.message += ", \(reason)"
        case .retry(let reason, let hint):
            failure.message += ", \(reason)"
            (failure.hint, isWorthRetrying) = (hint, true)
        }
        if verdict != nil, head.status == 200 { failure.code = .serverError }
        // The markup of an error page explains nothing.
        if !words.isEmpty, !words.hasPrefix("<") { failure.message += ": \(words)" }
    }

    private static func hint(for download: Download) -> String? {
        guard [401, 403].contains(download.head.status) else { return nil }
        guard download.isFromOwnOrigin else { return "A redirect led to this other origin, which gets no secrets." }
        let schemes = download.head.headers.values("WWW-Authenticate").flatMap(schemes).withoutRepeats().prefix(5)
        guard download.head.status == 401, !schemes.isEmpty else { return "Check the credentials." }
        return "Check the credentials. The server asks for \(schemes.joined(separator: " or ")) authentication."
    }

    /// RFC 9110, 11.6.1: commas part the challenges, and also the parameters of each.
    private static func schemes(in header: String) -> [String] {
        let pieces = header.split(separator: "\"", omittingEmptySubsequences: false)
        let unquoted = stride(from: 0, to: pieces.count, by: 2).map { pieces[$0] }.joined()
        return unquoted.split(separator: ",").compactMap { item in
            let word = item.split(separator: " ").first.map(String.init) ?? ""
            return HTTPHeaders.isValid(name: word) && word.utf8.count <= 40 ? word : nil
        }
    }
}
