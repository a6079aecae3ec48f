import SyncdModel
import SyncdPosix

extension Secret {
    /// For one that belongs to no feed.
    package func read(timeout: Duration) throws(Failure) -> String {
        try SecretReader(environment: ThisProcess.environment, timeout: timeout, cancellation: Cancellation()).read(
            self)
    }
}
