import SyncdJSONStream
import SyncdModel
import SyncdQueryServer
import SyncdRuntime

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
