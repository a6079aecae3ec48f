import FoundationEssentials
import SyncdHTTPClient

extension HTTPRequest {
    /// The daemon is silent while it works, which for a refresh can be hours, so only cancellation ends the wait.
    init(method: String = "GET", path: String, headers: HTTPHeaders = [:]) {
        self.init(method: method, url: "http://localhost/" + path, headers: headers, timeout: nil)
    }
}

extension HTTPResponse {
    private struct Refusal: Decodable {
        let code: String
        let message: String
        let hint: String?
    }

    /// No such entity, relationship or column, or a value that the column's type lacks.
    private static let mismatchCodes: Set = ["PGRST205", "PGRST200", "42703", "22P02"]

    /// Throws the daemon's error, if this is one.
    func check() throws(CacheError) {
        guard !head.isSuccess else { return }
        guard let refusal = try? JSONDecoder().decode(Refusal.self, from: Data(body)) else {
            throw .connectionFailed(reason: "the answer has status \(status) and is not the daemon's")
        }
        if Self.mismatchCodes.contains(refusal.code) { throw .modelMismatch(reason: refusal.message) }
        let message = refusal.hint.map { "\(refusal.message). \($0)" } ?? refusal.message
        throw .refused(code: refusal.code, message: message)
    }

    /// Reads an answer whose shape the daemon fixes.
    func decode<Value: Decodable>(_ type: Value.Type) throws(CacheError) -> Value {
        try decode(type) { .connectionFailed(reason: "the answer is not the daemon's (\($0))") }
    }

    /// Reads an answer whose shape the model fixes.
    func rows<Row: Decodable>(of type: Row.Type) throws(CacheError) -> [Row] {
        try decode([Row].self, otherwise: CacheError.modelMismatch)
    }

    private func decode<Value: Decodable>(
        _ type: Value.Type, otherwise failure: (String) -> CacheError
    ) throws(CacheError) -> Value {
        try check()
        let decoder = JSONDecoder()
        decoder.dateDecodingStrategy = .custom { try Timestamp(from: $0).date }
        do { return try decoder.decode(type, from: Data(body)) } catch {
            switch error as? DecodingError {
            case .typeMismatch(_, let context), .valueNotFound(_, let context), .keyNotFound(_, let context),
                .dataCorrupted(let context):
                let path = context.codingPath.filter { $0.intValue == nil }.map(\.stringValue).joined(separator: ".")
                throw failure("at `\(path)`: \(context.debugDescription)")
            default: throw failure("\(error)")
            }
        }
    }
}
