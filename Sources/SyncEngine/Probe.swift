import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel

/// Fetches single pages of a feed outside any refresh, for a caller that studies them. It blocks.
package final class Probe {
    package struct Request: Equatable {
        fileprivate let page: PageRequest

        package var url: HTTPURL { page.url }
    }

    package struct Response {
        package let page: Page
        package let size: Int
        /// Nil for a file.
        package let url: HTTPURL?
        package let headers: HTTPHeaders

        package var hasNextLink: Bool { LinkHeader.next(in: headers) != nil }
    }

    /// Goes through the pages as a refresh would, under one guess at `paginate`.
    package struct Walk {
        private var pager: Pager
        package let countsPages: Bool
        /// What `advance` needs to find in its summary.
        package let wantedPaths: [Path]

        package init(_ pagination: Pagination, first: Request) {
            pager = Pager(pagination, first: first.page)
            (countsPages, wantedPaths) = (pagination.countsPages, pagination.wantedPaths)
        }

        package var request: Request { Request(page: pager.request) }

        /// Gives whether another page follows this one.
        package mutating func advance(url: HTTPURL, headers: HTTPHeaders, summary: PageSummary) throws(Failure) -> Bool
        {
            try pager.advance(after: Pager.Answer(url: url, headers: headers, summary: summary)) == .next
        }
    }

    private let context: FetchContext
    private var requester: Requester?

    package init(_ options: RequestOptions, directory: String, environment: [String: String]) throws(Failure) {
        context = try FetchContext(options, directory: directory, environment: environment)
    }

    package func firstRequest(to url: HTTPURL) -> Request { Request(page: context.firstRequest(to: url)) }

    package func fetch(_ request: Request) throws -> Response {
        let requester = try self.requester ?? Requester(context)
        self.requester = requester
        let download = try requester.get(request.page)
        var page = Page(body: download.body, path: download.url.path)
        page.contentType = download.head.headers["Content-Type"]
        return Response(page: page, size: download.body.count, url: download.url, headers: download.head.headers)
    }

    package func read(file path: String) throws -> Response {
        let page = Page(body: try LocalFile(path: path).contents(context), path: path)
        return Response(page: page, size: context.meter.progress.bytes, url: nil, headers: [:])
    }

    /// Any error as a failure without secrets.
    package func failure(from error: any Error) -> Failure { context.failure(from: error) }

    /// The start of a server's words, without secrets.
    package func excerpt(of bytes: [UInt8]) -> String { context.redactor.excerpt(of: bytes) }

    /// Whether a header or a parameter of this name is likely to hold a secret.
    package static func suggestsSecret(_ name: String) -> Bool { Credentials.suggestsSecret(name) }

    /// The `Authorization` header for a user without a password.
    package static func authorization(user: String) -> String { Credentials.basic(user, "") }
}
