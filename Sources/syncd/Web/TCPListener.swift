import SyncEngine
import SyncdConfiguration
import SyncdModel
import SyncdPosix
import SyncdQueryServer

/// The daemon's `listen`, from binding its port to following reloads.
final class TCPListener: Sendable {
    /// The socket's clients and the feeds keep the other descriptors.
    static var connectionLimit: Int { min(256, ThisProcess.fileLimit / 10) }

    private let address: TCPAddress
    private let gate: Gate
    /// Nil once it has stopped.
    private let socket: Monitor<File?>
    private let server = Monitor<Server?>(nil)

    /// Takes the port and reads the token, but answers nobody yet.
    init(_ listen: Listen) throws {
        address = listen.address
        gate = Gate(try Gate.Rules(listen), isLoopback: address.isLoopback)
        do {
            socket = Monitor(try listen.address.listen().socket)
        } catch {
            throw CommandError(.failed, "\(listen.addressPlace): \(error)")
        }
    }

    func serve(_ reads: ReadService, routes: @escaping @Sendable (Request) -> Response?) throws {
        guard let socket = socket.withLock({ $0 }) else { return }
        let started = try Server(
            listening: socket.descriptor, reads: reads.makeShare(), connectionLimit: Self.connectionLimit, gate: gate,
            routes: routes)
        server.withLock { $0 = started }
        Log.write(.info, "listening at http://\(address), with the page at /_ui/")
    }

    /// Follows a reloaded `listen`, as far as that goes without a restart.
    static func reload(_ listener: TCPListener?, to address: TCPAddress?, rules: Gate.Rules?) {
        guard let address, let rules else {
            listener?.stop()
            return
        }
        let hasMoved = listener?.address != address || listener?.socket.withLock { $0 == nil } == true
        if hasMoved { Log.write(.warning, "syncd listens at \(address) only after a restart") }
        // That the new address needs no token says nothing of the one that is still open.
        listener?.gate.rules.withLock {
            $0 = Gate.Rules(token: rules.token ?? (hasMoved ? $0.token : nil), origins: rules.origins)
        }
    }

    func stop() {
        server.withLock { $0.take() }?.stop()
        socket.withLock { $0 = nil }
    }
}

extension Gate.Rules {
    /// Reads the token.
    init(_ listen: Listen) throws {
        do {
            let token = try listen.token?.read(timeout: .seconds(5))
            guard token?.first?.isWhitespace != true, token?.last?.isWhitespace != true else {
                throw Failure(.credentials, "it starts or ends with a space, which a header cannot carry")
            }
            self.init(token: token, origins: listen.origins)
        } catch {
            throw CommandError(.failed, "\(listen.tokenPlace): the token cannot be used: \(error)")
        }
    }
}
