import SyncdPosix

@testable import SyncdQueryServer

/// The input is a request's target, and then after each `|` its `Host` and its `Authorization`.
func fuzzGate(_ input: [UInt8]) {
    let parts = input.split(separator: UInt8(ascii: "|"), maxSplits: 2, omittingEmptySubsequences: false)
    let headers = zip(["Host", "Authorization"], parts.dropFirst()).map {
        Header($0, String(decoding: $1, as: UTF8.self))
    }
    let request = Request(target: Array(parts[0]), headers: headers)
    _ = try? request.withFormatAsAccept()
    if let address = request.headers["Host"].flatMap({ TCPAddress($0, defaultPort: 80) }) {
        check(TCPAddress(address.description) == address, "\(address) reads back as another address")
    }
    for token in [nil, "quince"] {
        let gate = Gate(Gate.Rules(token: token), isLoopback: true)
        let answer = gate.respond(to: request) { _ in Response(status: 299, body: []) }
        guard answer.status == 299, let token else { continue }
        check(
            request.headers["Authorization"]?.utf8.suffix(6).elementsEqual(token.utf8) == true,
            "let in without the token")
    }
}
