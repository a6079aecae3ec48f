import SyncdJSONStream
import SyncdModel
import SyncdQueryServer

/// One of the daemon's own routes: the method that it takes, and what answers it.
struct Route {
    private let method: String
    private let handler: (Request) throws -> Response

    init(_ method: String, _ handler: @escaping (Request) throws -> Response) {
        (self.method, self.handler) = (method, handler)
    }

    func respond(to request: Request) -> Response {
        guard request.method == method || (request.method, method) == ("HEAD", "GET") else {
            var response = RequestError(.method, "\(request.path) takes \(method)").response
            response.headers.append(Header("Allow", method == "GET" ? "GET, HEAD" : method))
            return response
        }
        do {
            var response = try handler(request)
            response.headers.append(Header("Cache-Control", "no-store"))
            return response
        } catch let error as RequestError {
            return error.response
        } catch let failure as Failure {
            return RequestError(failure).response
        } catch {
            let error = CommandError(error)
            let kind: RequestError.Kind =
                error.status == .wrongUse
                ? .init(status: 422, code: "configuration") : .init(status: 500, code: "system")
            return RequestError(kind, error.summary).response
        }
    }
}

extension Response {
    init(encoding value: some Encodable) throws { self.init(body: try JSONLiteral(encoding: value).bytes) }
}

extension Request {
    func parameters(among known: [String]) throws(RequestError) -> [SyncdQueryServer.Parameter] {
        let parameters = try parameters()
        guard let unknown = parameters.first(where: { !known.contains($0.name) })?.name else { return parameters }
        throw RequestError(
            .syntax, "\(path) has no parameter \(unknown)",
            hint: nearestName(to: unknown, among: known).map { "Did you mean \($0)?" })
    }
}

extension [SyncdQueryServer.Parameter] {
    func texts(_ name: String) -> [String] { filter { $0.name == name }.map(\.text) }

    func isOn(_ name: String) throws(RequestError) -> Bool {
        switch texts(name).last?.lowercased() {
        case "", "true", "1": true
        case nil, "false", "0": false
        default: throw RequestError(.syntax, "\(name) is true or false")
        }
    }
}
