import Glibc
import SyncdHTTPClient
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// What the threads of one refresh share.
struct FetchContext: Sendable {
    var options: RequestOptions
    var credentials: Credentials
    var meter: Meter
    var throttle: Throttle
    /// Whether it buys a token, from a server to which neither `tls.ca` alone nor the feed's quota applies.
    var isForToken = false
    /// Whether it collects the cookies that a login sets.
    var keepsCookies = false
    var observer: FetchObserver?
    let pool: HTTPPool
    let memory: FetchMemory
    let tokens: TokenCache
    let redactor = Redactor()
    let cancellation = Cancellation()
    /// What ends a request that is under way, as opposed to a wait.
    var transferCancellation: Cancellation
    let deadline: ContinuousClock.Instant
    let directory: String

    /// It reads the secrets, and `caller` ends a wait for one.
    init(
        _ options: RequestOptions, resources: FetchResources, memory: FetchMemory = FetchMemory(),
        quota: Quotas.Share? = nil, caller: Cancellation = Cancellation()
    ) throws(Failure) {
        (self.options, directory, pool) = (options, resources.directory, resources.pool)
        (self.memory, tokens, transferCancellation) = (memory, resources.tokens, cancellation)
        try Self.refusePipes(among: [options.tls.authority, options.tls.certificate, options.tls.key])
        let reader = SecretReader(
            environment: resources.environment, timeout: min(options.timeout, options.maxTime), cancellation: caller)
        let secrets = try SecretValues(options.secrets, reader: reader, redactor: redactor)
        credentials = Credentials(options, secrets: secrets, redactor: redactor)
        meter = Meter(maxBytes: options.maxBytes, maxPages: options.maxPages)
        throttle = Throttle(spacing: options.spacing, nextTurn: memory.nextTurn, quota: quota)
        deadline = .now + .microseconds(options.maxTime.microseconds)
    }

    /// The same refresh, for a request to `token_url` or a login.
    func buyingToken(with request: RequestOptions) -> FetchContext {
        var context = self
        context.options = request
        (context.options.tls, context.options.zone, context.options.emptyOn) = (options.tls, options.zone, [])
        (context.options.timeout, context.options.retries) = (options.timeout, options.retries)
        context.credentials = Credentials(request, secrets: credentials.secrets, redactor: redactor)
        context.meter = Meter(maxBytes: TokenAnswer.sizeLimit, maxPages: 1)
        (context.throttle, context.isForToken) = (Throttle(spacing: nil), true)
        return context
    }

    /// libcurl opens these files for each connection, and nothing could end its wait for a pipe.
    private static func refusePipes(among paths: [String?]) throws(Failure) {
        for case let path? in paths {
            guard let status = try? FileSystem.status(of: path), status.st_mode & S_IFMT == S_IFIFO else { continue }
            throw Failure(.tls, "\(path) is a pipe, and `tls` takes only regular files")
        }
    }

    func makeWriter(contentEncoding: String? = nil, meter: Meter? = nil) throws(Failure) -> BodyWriter {
        try BodyWriter(
            contentEncoding: contentEncoding, directory: directory, meter: meter ?? self.meter,
            cancellation: transferCancellation)
    }

    private var tooLong: Failure {
        let seconds = Double(options.maxTime.microseconds) / 1e6
        return Failure(
            .maxTime, "the refresh took longer than max_time (\(seconds) seconds), after \(meter.progress.pages) pages",
            hint: "Raise that limit if this is as it should be.")
    }

    /// Any error as a failure without secrets.
    func failure(from error: any Error) -> Failure {
        // `max_time` ends a refresh by cancelling it.
        if (error as? Failure)?.code == .cancelled, .now > deadline { return tooLong }
        if let error = error as? SystemError {
            return redactor.redact(Failure(error.isDiskFull ? .diskFull : .source, error.description))
        }
        return redactor.redact(error as? Failure ?? Failure(.network, "\(error)"))
    }
}
