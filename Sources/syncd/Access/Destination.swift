import Glibc
import SyncdConfiguration
import SyncdPosix
import SyncdQueryServer
import SyncdRuntime

/// What a command line points at: a daemon's socket, or a configuration.
enum Destination {
    case socket(DaemonClient)
    case configuration(Configuration)

    /// `--config` outranks `$SYNCD_SOCKET`. Where its file is absent, only a command that can lose data insists on it.
    init(_ invocation: Invocation) throws {
        var inherited = invocation.has("socket") ? nil : ThisProcess.variable("SYNCD_SOCKET")
        if let socket = inherited, let file = invocation.value(of: "config") {
            if invocation.command.canLoseData || access(file, F_OK) == 0 {
                inherited = nil
            } else {
                Console.warn("\(file) cannot be found, so this asks the daemon at \(socket)")
            }
        }
        if let path = invocation.value(of: "socket") ?? inherited {
            self = .socket(DaemonClient(socket: path))
        } else {
            self = .configuration(try invocation.loadConfiguration())
        }
    }

    var configuration: Configuration? {
        if case .configuration(let configuration) = self { configuration } else { nil }
    }

    /// Starts a daemon that systemd keeps behind the socket, since it may have secrets that this process lacks.
    /// Whether that daemon is this store's shows in `daemon()` afterwards.
    func wakeDaemon() {
        guard let configuration, ThisProcess.variable("CREDENTIALS_DIRECTORY") == nil, (try? daemon()) == nil,
            let sleeper = try? DaemonClient.first(listeningAt: [configuration.socketPath])
        else { return }
        _ = try? sleeper.send(Request(route: ["_setup"]), timeout: .seconds(10)) { _ in }
    }

    /// The daemon, if one has the store. It creates nothing.
    func daemon() throws -> DaemonClient? {
        switch self {
        case .socket(let daemon): return daemon
        case .configuration(let configuration):
            do {
                // The lock tells, and not the socket, because two stores may be configured with one socket.
                guard let announced = try StoreLock.announcement(store: configuration.storePath) else { return nil }
                return try DaemonClient.first(listeningAt: [announced, configuration.socketPath])
            } catch let error as SystemError where error.code == EACCES {
                guard let daemon = try DaemonClient.first(listeningAt: [configuration.socketPath]) else { throw error }
                return daemon
            }
        }
    }
}
