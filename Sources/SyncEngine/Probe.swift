import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel

/// Fetches single pages of a feed outside any refresh, for a caller that studies them. It blocks.
package final class Probe {
    package struct Request: Equatable {
        fileprivate let page: PageRequest
        package let url: HTTPURL

        fileprivate init(_ page: PageRequest, near url: HTTPURL) {
            (self.page, self.url) = (page, (try? page.filled().url) ?? url)
        }

        package static func == (left: Request, right: Request) -> Bool { left.url == right.url }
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
        private let url: HTTPURL
        package let countsPages: Bool
        /// What `advance` needs to find in its summary.
        package let wantedPaths: [Path]

        package init(_ pagination: Pagination, first: Request) {
            (pager, url) = (Pager(pagination, first: first.page), first.url)
            (countsPages, wantedPaths) = (pagination.countsPages, pagination.wantedPaths)
        }

        package var request: Request { Request(pager.request, near: url) }

        /// Gives whether another page follows this one.
        package mutating func advance(url: HTTPURL, headers: HTTPHeaders, summary: PageSummary) throws(Failure) -> Bool
        {
            try pager.advance(after: Pager.Answer(url: url, headers: headers, summary: summary)) == .next
        }
    }

    private let context: FetchContext

    package init(_ options: RequestOptions, directory: String, environment: [String: String]) throws(Failure) {
        context = try FetchContext(options, resources: FetchResources(directory: directory, environment: environment))
    }

    package func firstRequest(to url: HTTPURL) -> Request {
        Request(PageRequest(context.options, bindings: Bindings(now: 0, zone: nil)), near: url)
    }

    package func fetch(_ request: Request) throws -> Response {
        let download = try Requester(context).get(request.page)
        return Response(
            page: download.page, size: download.body.count, url: download.url, headers: download.head.headers)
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
}
