import FoundationEssentials
@_exported import SyncClient
import SyncdConfiguration

/// A mirror in this process, with no daemon. Its calls are those of `ModelSource`.
///
/// The relationships of its rows load when they are first touched. It stays open until ``close()``, or until neither it
/// nor any of its rows is in use.
public struct ModelContainer: ModelSource {
    /// Which store a container opens.
    public enum Store: Sendable {
        /// The one that the configuration names. The container is then its only writer.
        case configured
        /// An empty one, which is removed when the container closes.
        case temporary
        /// The one that the configuration names, only to read it while a daemon or another container writes it.
        case readOnly
    }

    public let cache: Cache
    private let session: Session

    /// Opens the store, and creates or migrates it if it must. Nothing is fetched before `refresh()` or ``run()``.
    /// - Parameters:
    ///   - path: A configuration file.
    ///   - environment: Where the feeds find their secrets and proxies.
    public init(
        configuration path: String, store: Store = .configured,
        environment: [String: String] = ProcessInfo.processInfo.environment
    ) throws(CacheError) {
        try self.init(store, environment: environment) { try Configuration.load(path: path) }
    }

    /// The same for the text of a configuration, which is read as if it were `syncd.yaml` in `directory`.
    public init(
        yaml: String, directory: String = ".", store: Store = .configured,
        environment: [String: String] = ProcessInfo.processInfo.environment
    ) throws(CacheError) {
        try self.init(store, environment: environment) {
            try Configuration.parse(Array(yaml.utf8), path: directory == "." ? "syncd.yaml" : directory + "/syncd.yaml")
        }
    }

    private init(
        _ store: Store, environment: [String: String], configuration: @escaping @Sendable () throws -> Configuration
    )
        throws(CacheError)
    {
        session = try Session(store, environment: environment, configuration: configuration)
        cache = Cache(session)
    }

    /// Keeps each feed to its schedule, until the task is cancelled or the container closes.
    /// A read-only container has no schedule, and only waits for that.
    public func run() async { await session.run() }

    /// Cancels the refreshes under way, and frees the container's threads, files and lock.
    /// After that, its calls throw `CacheError.closed`, and its rows can load nothing more.
    public func close() async { await onOwnThread { [session] in session.close() } }
}
