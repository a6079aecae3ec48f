import SyncEngine
import SyncdLocalStore
import SyncdModel
import SyncdQueryServer

extension Request {
    package func parameters(among known: [String]) throws(RequestError) -> [SyncdQueryServer.Parameter] {
        let parameters = try parameters()
        guard let unknown = parameters.first(where: { !known.contains($0.name) })?.name else { return parameters }
        throw RequestError(
            .syntax, "\(path) has no parameter \(unknown)",
            hint: nearestName(to: unknown, among: known).map { "Did you mean \($0)?" })
    }
}

extension [SyncdQueryServer.Parameter] {
    package func texts(_ name: String) -> [String] { filter { $0.name == name }.map(\.text) }

    package func isOn(_ name: String) throws(RequestError) -> Bool {
        switch texts(name).last?.lowercased() {
        case "", "true", "1": true
        case nil, "false", "0": false
        default: throw RequestError(.syntax, "\(name) is true or false")
        }
    }
}

extension RequestError {
    /// The status also decides how a command exits, so that it is the same with and without the daemon.
    package init(_ failure: Failure) {
        let statuses: [Failure.Code: Int] = [
            .badTime: 400, .noSuchFeed: 404, .denied: 409, .dataLoss: 422, .cancelled: 503,
        ]
        self.init(
            Kind(status: statuses[failure.code] ?? 500, code: failure.code.rawValue), failure.message,
            hint: failure.hint)
    }
}
