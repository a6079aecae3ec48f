import Foundation
import SyncdPosix

extension LoopbackServer {
    package struct Request: Sendable {
        package let method: String
        /// The path and query, as sent.
        package let target: String
        /// By name in lower case. The values of a repeated header are joined with commas.
        package let headers: [String: String]
        package let body: String
        /// How many requests came before it.
        package var index = 0
        /// Equal for the requests of one connection.
        package var connection = 0

        package var path: String { String(target.prefix { $0 != "?" }) }

        /// Decoded. The last of a name wins.
        package var query: [String: String] {
            let items = URLComponents(string: target)?.queryItems ?? []
            return Dictionary(items.map { ($0.name, $0.value ?? "") }) { $1 }
        }

        init?(reading connection: File, unread: inout [UInt8]) {
            func readMore() -> Bool {
                var piece = [UInt8](repeating: 0, count: 1 << 14)
                let count = (try? systemCall("read") { read(connection.descriptor, &piece, piece.count) }) ?? 0
                unread += piece.prefix(count)
                return count > 0
            }
            let blankLine = Data("\r\n\r\n".utf8)
            while Data(unread).range(of: blankLine) == nil { guard readMore() else { return nil } }
            guard let end = Data(unread).range(of: blankLine) else { return nil }
            let lines = String(decoding: unread[..<end.lowerBound], as: UTF8.self).components(separatedBy: "\r\n")
            let words = lines[0].split(separator: " ")
            guard words.count == 3 else { return nil }
            let fields = lines.dropFirst().map { line in
                let name = line.prefix { $0 != ":" }
                return (name.lowercased(), line.dropFirst(name.count + 1).trimmingCharacters(in: .whitespaces))
            }
            (method, target) = (String(words[0]), String(words[1]))
            headers = Dictionary(fields) { "\($0), \($1)" }
            let length = end.upperBound + (headers["content-length"].flatMap { Int($0) } ?? 0)
            while unread.count < length { guard readMore() else { return nil } }
            body = String(decoding: unread[end.upperBound..<length], as: UTF8.self)
            unread.removeFirst(length)
        }
    }

    package struct Reply: Sendable {
        package enum Step: Sendable {
            case send([UInt8])
            case pause(Duration)
            case close

            package static func text(_ text: String) -> Step { .send(Array(text.utf8)) }
        }

        package var steps: [Step]

        /// Exactly these steps, well-formed or not.
        package init(steps: [Step]) { self.steps = steps }

        package init(status: Int = 200, headers: [String: String] = [:], body: [UInt8] = []) {
            let lines = headers.map { "\($0): \($1)\r\n" }.sorted().joined()
            let head = "HTTP/1.1 \(status) Status\r\n\(lines)Content-Length: \(body.count)\r\n\r\n"
            steps = [.send(Array(head.utf8) + body)]
        }

        package static func json(_ text: String, status: Int = 200, headers: [String: String] = [:]) -> Reply {
            let headers = headers.merging(["Content-Type": "application/json"]) { given, _ in given }
            return Reply(status: status, headers: headers, body: Array(text.utf8))
        }

        /// Sends the text and closes the connection.
        package static func raw(_ text: String) -> Reply { Reply(steps: [.text(text), .close]) }

        /// Says nothing until the server stops.
        package static let silence = Reply(steps: [.pause(.seconds(3600))])

        package func delayed(by duration: Duration) -> Reply { Reply(steps: [.pause(duration)] + steps) }
    }
}
