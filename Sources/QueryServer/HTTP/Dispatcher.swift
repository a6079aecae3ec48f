/// Takes a server's requests through its limits and its gate to the page, the daemon's own routes, or the reads.
final class Dispatcher: Sendable {
    let reads: ReadService
    let routes: @Sendable (Request) -> Response?
    let admission: Admission
    let gate: Gate?
    /// Behind a gate, for `routes`. Each opens the store anew, outside the limits of `reads`.
    private let turns: Turns?

    init(reads: ReadService, routes: @escaping @Sendable (Request) -> Response?, admission: Admission, gate: Gate?) {
        (self.reads, self.routes, self.admission, self.gate) = (reads, routes, admission, gate)
        turns = gate.map { _ in Turns() }
    }

    func respond(to request: Request, from client: Admission.Client) -> Response {
        let size = request.headers.reduce(request.target.count) { $0 + $1.name.utf8.count + $1.value.utf8.count }
        guard size <= Server.headLimit else {
            return RequestError(
                .init(status: request.target.count > Server.headLimit ? 414 : 431, code: "54000"),
                "the request's head is longer than \(Server.headLimit >> 10) KiB", hint: "Ask in several requests."
            ).response
        }
        let mayRead = admission.admits(client)
        var response = gate?.respond(to: request) { route($0, mayRead: mayRead) } ?? route(request, mayRead: mayRead)
        if !mayRead { response.headers.append(Header("Connection", "close")) }
        return response
    }

    private func route(_ request: Request, mayRead: Bool) -> Response {
        do {
            let request = try request.withFormatAsAccept()
            if let file = WebPage.respond(to: request) { return file }
            let own: Response? = if let turns { turns.take(for: request) { routes(request) } } else { routes(request) }
            return own ?? (mayRead ? reads.respond(to: request) : refusal)
        } catch {
            return error.response
        }
    }

    private var refusal: Response {
        var response = RequestError(
            .tooBusy, "there are more than \(admission.limit) connections",
            hint: "Reuse or close connections, then try again."
        ).response
        response.headers.append(Header("Retry-After", "1"))
        return response
    }
}
