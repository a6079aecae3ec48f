import SyncdLocalStore
import SyncdPosix

/// Keeps the clients of one listener to a part of the store's readers.
final class Turns: Sendable {
    static let answerBytes = 1 << 30
    private static let limit = ReadPool.readerLimit / 8
    private static let sqlLimit = ReadPool.sqlLimit / 2
    private static let patience = Duration.seconds(5)

    private let taken = Monitor((all: 0, withSQL: 0))

    /// An answer is written whole before it is sent, so a client that reads slowly holds no turn.
    func take(for request: Request, _ answer: () -> Response?) -> Response? {
        let path = request.path
        // Followers mostly wait, and take turns of their own to read.
        guard path != "/_changes" else { return answer() }
        let sql = path == "/_sql" ? 1 : 0
        let turn: Void? = taken.wait(timeout: Self.patience) { taken in
            guard taken.all < Self.limit, taken.withSQL + sql <= Self.sqlLimit else { return nil }
            taken = (taken.all + 1, taken.withSQL + sql)
            return ()
        }
        guard turn != nil else {
            return RequestError(.tooBusy, "too many queries are running over TCP", hint: "Try again in a moment.")
                .response
        }
        defer { taken.update { $0 = ($0.all - 1, $0.withSQL - sql) } }
        return answer()
    }
}
