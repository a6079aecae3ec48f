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
    /// Whether it asks `token_url`, to whose server neither `tls.ca` alone nor the feed's quota applies.
    var isForToken = false
    let memory: FetchMemory
    let redactor = Redactor()
    let cancellation = Cancellation()
    let deadline: ContinuousClock.Instant
    let directory: String
    let environment: [String: String]

    /// It reads the secrets, and `caller` ends a wait for one.
    init(
        _ options: RequestOptions, directory: String, environment: [String: String],
        memory: FetchMemory = FetchMemory(),
        caller: Cancellation = Cancellation()
    ) throws(Failure) {
        (self.options, self.directory, self.environment) = (options, directory, environment)
        self.memory = memory
        try Self.refusePipes(among: [options.tls.authority, options.tls.certificate, options.tls.key])
        let reader = SecretReader(
            environment: environment, timeout: min(options.timeout, options.maxTime), cancellation: caller)
        credentials = try Credentials(options, reader: reader, redactor: redactor)
        meter = Meter(maxBytes: options.maxBytes, maxPages: options.maxPages)
        throttle = Throttle(spacing: options.spacing, nextTurn: memory.nextTurn)
        deadline = .now + .microseconds(options.maxTime.microseconds)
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
            cancellation: cancellation)
    }

    func checkDeadline() throws(Failure) {
        guard .now > deadline else { return }
        let seconds = Double(options.maxTime.microseconds) / 1e6
        throw Failure(
            .maxTime, "the refresh took longer than max_time (\(seconds) seconds), after \(meter.progress.pages) pages",
            hint: "Raise that limit if this is as it should be.")
    }

    /// Any error as a failure without secrets.
    func failure(from error: any Error) -> Failure {
        if let error = error as? SystemError {
            return redactor.redact(Failure(error.isDiskFull ? .diskFull : .source, error.description))
        }
        return redactor.redact(error as? Failure ?? Failure(.network, "\(error)"))
    }

    /// The request for a list's first page, before paging and the cursor have their say.
    func firstRequest(to url: HTTPURL) -> PageRequest {
        var url = url
        url.userInfo = nil
        for setting in options.query { url.setParameter(setting.name, to: nil) }
        for setting in options.query {
            if case .plain(let value) = setting.content { url.addParameter(setting.name, value) }
        }
        return PageRequest(url: url, body: options.body)
    }
}
