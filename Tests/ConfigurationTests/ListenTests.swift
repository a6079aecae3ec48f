import SyncdPosix
import Testing

@testable import SyncdConfiguration

struct ListenTests {
    @Test(arguments: [
        ("localhost:80", "127.0.0.1:80"), ("'[0:0::1]:8080'", "[::1]:8080"),
        ("{address: '0.0.0.0:1', token: none}", "0.0.0.0:1"),
        ("{address: '[::]:65535', token: {env: T}}", "[::]:65535"),
    ])
    func anAddressIsRead(setting: String, address: String) throws {
        #expect(try load("listen: \(setting)\n" + shop()).listen?.address.description == address)
    }

    static let mistakes: [(String, String)] = [
        ("‸0.0.0.0:80", "needs a token"), ("{address: ‸'[::]:80', token: null}", "needs a token"),
        ("‸8080", "an IP address and a port"), ("‸example.com:80", "an IP address"), ("‸127.0.0.1:0", "a port"),
        ("‸127.0.0.1:65536", "a port"), ("‸'::1:80'", "[::1]:8080"),
        ("{address: localhost:80, token: ‸hunter2}", "stays out of this file"),
        ("{address: localhost:80, origins: [‸'*']}", "wildcard"),
        ("{address: localhost:80, origins: [‸'https://example.com/']}", "no path"),
        ("{address: localhost:80, origins: [‸'https://example.com:443']}", "default port"),
    ]

    @Test(arguments: mistakes)
    func aMistakeHasItsPlace(setting: String, words: String) { Mistake("listen: \(setting)\n" + shop(), words).check() }
}
