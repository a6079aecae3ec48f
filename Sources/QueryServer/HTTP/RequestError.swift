import Bytes

/// Why a request is refused, in the shape that PostgREST's clients read.
package struct RequestError: Error, Sendable, Equatable {
    package struct Kind: Sendable, Equatable {
        package let status: Int
        package let code: String

        package init(status: Int, code: String) {
            self.status = status
            self.code = code
        }

        package static let syntax = Kind(status: 400, code: "PGRST100")
        package static let method = Kind(status: 405, code: "PGRST117")
        package static let unknownEntity = Kind(status: 404, code: "PGRST205")
    }

    package var kind: Kind
    package var message: String
    package var details: String?
    package var hint: String?

    package init(_ kind: Kind, _ message: String, details: String? = nil, hint: String? = nil) {
        self.kind = kind
        self.message = message
        self.details = details
        self.hint = hint
    }

    package var response: Response { Response(status: kind.status, body: []) }
}
