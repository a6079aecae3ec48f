import LocalStore
import Model

/// The routes that read: `/ENTITY`, `/`, `/_schema`, `/_sql` and `/_changes`. It starts no thread.
package final class ReadService: Sendable {
    /// Refreshes the feeds of these entities that are older than the age, and returns when they are through.
    package typealias Freshen = @Sendable (_ entities: Set<Int>, _ maxAge: Duration) -> Void

    package struct Options: Sendable {
        /// Nil lifts the limit on a query's time.
        package var queryTime: Duration? = .seconds(10)
        package var sqlTime: Duration? = .seconds(5)
        /// How often followers look for changes, where nobody calls `storeDidCommit`.
        package var pollInterval: Duration?

        /// For a daemon, which is shared.
        package static let daemon = Options()
        /// For a command that reads the store itself.
        package static let command = Options(queryTime: nil, sqlTime: nil, pollInterval: .milliseconds(200))
    }

    /// Each request uses the model that its snapshot of the store has, so a migration needs only `storeDidCommit`.
    package init(storePath: String, options: Options = .daemon, freshen: Freshen? = nil) {}

    package func respond(to request: Request) -> Response { RequestError(.syntax, "not built").response }

    /// Wakes the followers.
    package func storeDidCommit() {}

    /// Ends the queries that run and the followers that wait.
    package func stop() {}
}

/// The model as `/_schema` gives it.
package func schemaJSON(of model: Model) -> [UInt8] { [] }
