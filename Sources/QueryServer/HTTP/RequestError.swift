import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// Why a request is refused, in the shape that PostgREST's clients read.
package struct RequestError: Error, Sendable, Equatable {
    /// A code is PostgREST's, or else the nearest SQLSTATE.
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
        static let ambiguous = Kind(status: 300, code: "PGRST201")
        static let notEmbedded = Kind(status: 400, code: "PGRST108")
        static let orderByMany = Kind(status: 400, code: "PGRST118")
        static let unsupported = Kind(status: 400, code: "PGRST127")
        static let unknownRelationship = Kind(status: 400, code: "PGRST200")
        static let unknownColumn = Kind(status: 400, code: "42703")
        static let badValue = Kind(status: 400, code: "22P02")
        static let badTime = Kind(status: 400, code: "22007")
        static let notKept = Kind(status: 400, code: "55000")
        static let wrongType = Kind(status: 400, code: "42883")
        static let notGrouped = Kind(status: 400, code: "42803")
        static let badPattern = Kind(status: 400, code: "2201B")
        static let badSQL = Kind(status: 400, code: "42601")
        static let notASelect = Kind(status: 400, code: "25006")
        static let tooLarge = Kind(status: 400, code: "54000")
        static let tooComplex = Kind(status: 400, code: "54001")
        static let tooSlow = Kind(status: 400, code: "57014")
        static let profile = Kind(status: 406, code: "PGRST106")
        static let mediaType = Kind(status: 406, code: "PGRST107")
        static let notOneRow = Kind(status: 406, code: "PGRST116")
        static let gone = Kind(status: 410, code: "72000")
        static let range = Kind(status: 416, code: "PGRST103")
        static let store = Kind(status: 500, code: "58000")
        static let tooBusy = Kind(status: 503, code: "53300")
        static let stopping = Kind(status: 503, code: "57P01")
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

    /// Whatever reading threw.
    package init(_ error: any Error) {
        switch error {
        case let refusal as RequestError:
            self = refusal
        case let failure as Failure:
            let kinds: [Failure.Code: Kind] = [
                .tooComplex: .tooComplex, .badCast: .badValue, .badPattern: .badPattern, .badSQL: .badSQL,
                .notASelect: .notASelect, .tooLarge: .tooLarge, .tooBusy: .tooBusy, .badTime: .badTime,
                .notKept: .notKept,
            ]
            self.init(kinds[failure.code] ?? .store, failure.message, hint: failure.hint)
        case let failure as SystemError:
            self.init(.store, failure.description)
        default:
            self.init(.store, "cannot read the store: \(error)")
        }
    }

    package var response: Response {
        let body = JSONLiteral.members([
            "code": .string(kind.code), "message": .string(message), "details": details.map { .string($0) } ?? .null,
            "hint": hint.map { .string($0) } ?? .null,
        ])
        return Response(status: kind.status, body: body.bytes)
    }

    /// Names the nearest of the valid names, or else lists them.
    static func hint(for name: String, among names: [String]) -> String? {
        if let nearest = nearestName(to: name, among: names) { return "Did you mean \"\(nearest)\"?" }
        return names.isEmpty
            ? nil : "Choose from \(names.prefix(20).joined(separator: ", "))\(names.count > 20 ? ", …" : ".")"
    }
}

/// Outside text for a message: quoted, and cut where it is long.
func excerpt(_ bytes: some Collection<UInt8>) -> String {
    "\"\(String(decoding: bytes.prefix(100), as: UTF8.self))\(bytes.count > 100 ? "…" : "")\""
}

func excerpt(_ text: String) -> String { excerpt(text.utf8) }
