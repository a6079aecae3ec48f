/// Why the cache gave no answer. A later release may add cases.
@nonexhaustive
public enum CacheError: Error, Sendable, Equatable {
    /// Nothing listens on the socket.
    case daemonNotRunning(socket: String)
    /// This user may not open the socket.
    case permissionDenied(socket: String)
    /// The connection broke, or the answer was not the daemon's.
    case connectionFailed(reason: String)
    /// Part of a predicate, a sort or a prefetch cannot be said in the daemon's query language. Nothing was sent.
    case untranslatable(expression: String, reason: String)
    /// The daemon's model is not the one that the Swift types were generated from.
    case modelMismatch(reason: String)
    /// The daemon would not do it. `code` is the daemon's, and stays the same between releases.
    case refused(code: String, message: String)
    /// The feeds could not be refreshed to meet a maximum age.
    case tooOld(age: Duration)
    /// The relationship was not prefetched.
    case notLoaded(relationship: String)
    /// The row has left the cache since it was fetched.
    case rowNotFound(entity: String)
    /// The task was cancelled. A refresh or a delete that was already sent may still happen.
    case cancelled
    /// A container's configuration is wrong. Each line is one that `syncd check` prints.
    case invalidConfiguration(lines: [String])
    /// Another program writes the container's store.
    case storeInUse(store: String, by: String)
    /// The container has been closed.
    case closed
}

extension CacheError: CustomStringConvertible {
    public var description: String {
        switch self {
        case .daemonNotRunning(let socket):
            "The daemon is not running: nothing listens on \(socket). Start it with `syncd run`."
        case .permissionDenied(let socket): "This user may not open \(socket). Join the group that owns it."
        case .connectionFailed(let reason): "The request to the daemon failed: \(reason)"
        case .untranslatable(let expression, let reason): "The daemon cannot run `\(expression)`: \(reason)."
        case .modelMismatch(let reason):
            "The cache has another model (\(reason)). Generate the types again with `syncd schema --format swift`."
        case .refused(let code, let message): "syncd refused (\(code)): \(message)"
        case .tooOld(let age):
            "The refresh failed, and the cache is \(age) old. See `syncd status`."
        case .notLoaded(let relationship):
            "The relationship `\(relationship)` is not loaded. Prefetch it, or call `Cache.load(_:of:)`."
        case .rowNotFound(let entity): "This \(entity) is no longer in the cache."
        case .cancelled: "The task was cancelled."
        case .invalidConfiguration(let lines): lines.joined(separator: "\n")
        case .storeInUse(let store, let writer):
            "\(store) is being written by \(writer). To read it beside that, open it with `store: .readOnly`."
        case .closed: "The container is closed."
        }
    }
}
