import LocalStore
import Model
import Posix

/// Fetches and maps one feed. It blocks, so it runs on a `Worker`.
package struct Fetcher: Sendable {
    let feed: Feed
    let model: Model
    let spoolDirectory: String
    let environment: [String: String]

    /// `environment` holds the secrets and the proxy variables.
    package init(feed: Feed, model: Model, spoolDirectory: String, environment: [String: String]) {
        self.feed = feed
        self.model = model
        self.spoolDirectory = spoolDirectory
        self.environment = environment
    }

    /// `force` ignores the checkpoints. `progress` may be called from any thread, by one at a time. No failure, problem
    /// or warning holds a secret.
    package func fetch(
        basis: FetchBasis, force: Bool, now: Int64, cancellation: Cancellation,
        progress: @Sendable (Progress) -> Void
    ) throws(Failure) -> Harvest {
        throw Failure(.cancelled, "fetching is not built yet")
    }
}
