/// What a refresh does on the network, as it happens. No text holds a secret.
package enum FetchEvent: Sendable, Equatable {
    /// A request has ended. `status` is nil if no whole answer came.
    case request(method: String, url: String, status: Int?, bytes: Int, took: Duration)
    /// A request will be made again after `wait`.
    case retry(reason: String, wait: Duration)
    /// No request may go out for this long.
    case wait(reason: String, Duration)
}

/// It is called on the refresh's thread.
package typealias FetchObserver = @Sendable (FetchEvent) -> Void
