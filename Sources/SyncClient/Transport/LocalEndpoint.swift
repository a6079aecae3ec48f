import SyncdHTTPClient
import SyncdPosix

/// Answers the daemon's requests from a store in this process.
package protocol LocalEndpoint: AnyObject, Sendable {
    /// Blocks, and gives a response of any status.
    func respond(to request: HTTPRequest, cancellation: Cancellation?) throws(CacheError) -> HTTPResponse

    /// It differs once any row has changed.
    func version() throws(CacheError) -> String
}
