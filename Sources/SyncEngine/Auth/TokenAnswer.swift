import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// What `token_url` or a login has answered.
struct TokenAnswer {
    static let sizeLimit = 1 << 20
    /// What the names of members that explain a refusal start with.
    private static let explainingNames = ["err", "message", "msg", "reason", "detail", "status", "title", "result"]

    let asked = ContinuousClock.now
    let download: Download
    /// Nil if it is not JSON.
    let document: JSONLiteral?
    /// Set for a 400 or a 401. Any other status that is no success is thrown.
    let refusal: Failure?
    private let redactor: Redactor

    /// A request that `isIrrevocable` is heard out even if the refresh is cancelled, since its answer comes only once.
    init(to request: RequestOptions, for feed: FetchContext, isIrrevocable: Bool = false, keepsCookies: Bool = false)
        throws
    {
        var context = feed.buyingToken(with: request)
        if isIrrevocable { context.transferCancellation = Cancellation() }
        context.keepsCookies = keepsCookies
        redactor = context.redactor
        let page = PageRequest(request, bindings: Bindings(now: WallClock.now, zone: feed.options.zone))
        do {
            download = try Requester(context).get(
                page, judge: { [400, 401].contains($0.head.status) ? .empty : nil })
        } catch let failure as Failure where failure.code == .maxBytes {
            throw Failure(.credentials, "the answer is larger than \(Self.sizeLimit) bytes")
        }
        document = try? JSONLiteral(parsing: download.body.bytes(at: 0, upTo: Self.sizeLimit))
        refusal = download.isEmpty ? try Refusal(download, redactor: redactor).failure : nil
    }

    /// Some servers refuse with a 200. The answer is quoted without what could be a token under another name.
    func failure(lacking what: String, hint: String) -> Failure {
        let quote = document.map { ": " + redactor.excerpt(of: Self.harmless($0, isExplanation: false).bytes) } ?? ""
        return Failure(.credentials, "the answer of \(download.url.shown) has no \(what)\(quote)", hint: hint)
    }

    private static func harmless(_ value: JSONLiteral, isExplanation: Bool) -> JSONLiteral {
        switch value {
        case .null, .boolean: return value
        case .number(let text): return text.utf8.count < 6 ? value : .string("…")
        case .string(let text):
            let isSentence = text.split(separator: " ").allSatisfy { $0.utf8.count < 20 }
            return isSentence && (isExplanation || text.count { $0 == " " } > 1) ? value : .string("…")
        case .array(let elements): return .array(elements.map { harmless($0, isExplanation: isExplanation) })
        case .object(let members):
            return .object(
                members.map { member in
                    let name = member.name.lowercased()
                    let explains = explainingNames.contains(where: name.hasPrefix)
                    if explains, name.hasPrefix("err"), member.value.scalarText != nil { return member }
                    return .init(name: member.name, value: harmless(member.value, isExplanation: explains))
                })
        }
    }
}

extension Login {
    func run(for feed: FetchContext) throws -> Token {
        do {
            let answer = try TokenAnswer(to: request, for: feed, keepsCookies: token == nil)
            if let refusal = answer.refusal { throw refusal }
            var (headers, cookies): (HTTPHeaders, [HTTPCookie]?) = ([:], nil)
            if let token {
                let found = answer.document?.value(at: token.steps)
                guard let text = found?.scalarText, found?.isNothing == false, found != .boolean(true) else {
                    throw answer.failure(lacking: "token at `\(token.shown)`", hint: "Check `token` and the password.")
                }
                headers[header ?? "Authorization"] = header == nil ? "Bearer \(text)" : text
            } else if answer.download.head.cookies.isEmpty {
                throw answer.failure(
                    lacking: "cookie",
                    hint: "Check the password, or give the path of a `token`. A cookie over 4 KiB does not count.")
            } else {
                cookies = answer.download.head.cookies
            }
            return Token(
                headers: headers, cookies: cookies, answer: answer.document, asked: answer.asked,
                isKeptUntilRefused: true)
        } catch let failure as Failure {
            throw failure.placed(at: "cannot log in")
        }
    }
}
