import SyncEngine
import SyncdConfiguration
import SyncdLocalStore
import SyncdPosix
import SyncdQueryServer

/// Where `syncd ui` gets each answer. It looks anew each time, since a daemon or a store may come and go.
final class PageSource: Sendable {
    /// Of the store's file, whether or not that is there yet.
    let reads: ReadService
    private let destination: Destination
    /// Stands in until the first refresh.
    private let empty = Monitor<(store: StoreReader, reads: ReadService)?>(nil)

    init(_ destination: Destination) throws {
        self.destination = destination
        reads = ReadService(storePath: destination.configuration?.storePath ?? "", options: .unattended)
        // What could never be read is told now, and not in the browser.
        if case .socket(let daemon) = destination { try UnixSocket.probe(daemon.socket) }
        if let configuration = destination.configuration, try destination.daemon() == nil {
            _ = try Reader(.configuration(configuration))
        }
    }

    /// Nil for what `reads` answers.
    func respond(to request: Request) -> Response? {
        do {
            if let daemon = try destination.daemon() { return try Relay.response(to: request, from: daemon) }
            guard let configuration = destination.configuration else { return nil }
            let standIn = try standIn(for: configuration)
            let routes = StatusRoutes(
                storePath: standIn == nil ? configuration.storePath : StoreReader.emptyPath,
                statuses: {
                    try FeedStatus.stored(for: configuration).feeds
                })
            return routes.respond(to: request) ?? standIn?.respond(to: request)
        } catch {
            return RequestError(.init(status: 503, code: "57P03"), CommandError(error).summary).response
        }
    }

    private func standIn(for configuration: Configuration) throws -> ReadService? {
        guard try StoreReader.open(configuration.storePath) == nil else {
            // Its followers then ask again, and reach the real store.
            empty.withLock { $0?.reads.stop() }
            return nil
        }
        return try empty.withLock { empty in
            if empty == nil {
                empty = (try .empty(configuration), ReadService(storePath: StoreReader.emptyPath, options: .unattended))
            }
            return empty?.reads
        }
    }
}
