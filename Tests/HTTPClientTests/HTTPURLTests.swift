import SyncdHTTPClient
import Testing

struct HTTPURLTests {
    @Test(
        arguments: [
            ("?p=2", "http://host/a/b?p=2"), ("c#x", "http://host/a/c"), ("../c", "http://host/c"),
            ("", "http://host/a/b?p=1"), ("//Other:8/x", "http://other:8/x"), ("HTTPS://HOST:443", "https://host/"),
            ("/é?q=a b", "http://host/%C3%A9?q=a%20b"), ("http://u:p@[::1]:81/", "http://u:p@[::1]:81/"),
            ("//Möbel.example/", "http://xn--mbel-5qa.example/"),
            ("file:///nowhere", nil), ("ftp://host/", nil), ("/a\nb", nil), ("http://", nil),
        ] as [(String, String?)])
    func resolves(link: String, expected: String?) {
        #expect(HTTPURL("http://Host:80/a/b?p=1#top")?.resolving(link)?.text == expected)
    }

    @Test func replacesAParameterAndKeepsTheOthersAsTheyAre() throws {
        var url = try #require(HTTPURL("http://host/?a=1+2&page%5Bn%5D=1&b=%7e&page[n]=2&flag"))
        url.setParameter("page[n]", to: "a&b=+")
        #expect(url.query == "a=1+2&page%5Bn%5D=a%26b%3D%2B&b=%7e&flag")
        #expect(url.parameters.map(\.value) == ["1 2", "a&b=+", "~", ""])
    }
}
