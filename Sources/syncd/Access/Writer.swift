import Glibc
import SyncdConfiguration
import SyncdPosix
import SyncdRuntime

/// The way to change a store: through its daemon, or else under its lock.
enum Writer {
    case daemon(DaemonClient)
    case local(LockedStore)

    /// How long a daemon that has the store may be without a socket, as it is while it starts or stops.
    private static let socketWait = Duration.seconds(10)

    /// Waits for the commands that came earlier.
    init(_ destination: Destination) throws {
        var lock: StoreLock?
        var hasTold = false
        let start = ThisProcess.uptime
        var lastWithoutDaemon = start
        while true {
            if let daemon = try destination.daemon() {
                self = .daemon(daemon)
                return
            }
            guard let configuration = destination.configuration else { continue }
            let path = configuration.storePath
            if try StoreLock.announcement(store: path) == nil {
                lastWithoutDaemon = ThisProcess.uptime
                do throws(SystemError) {
                    if lock == nil { lock = try StoreLock(store: path) }
                } catch {
                    // Under socket activation, connecting starts a daemon that may write where this user may not.
                    guard [EACCES, EROFS].contains(error.code),
                        let daemon = try? DaemonClient.first(listeningAt: [configuration.socketPath])
                    else { throw error }
                    self = .daemon(daemon)
                    return
                }
                if let lock, try lock.tryToWrite() {
                    self = .local(try LockedStore(configuration, lock: lock))
                    return
                }
                try lock?.refuseIfInProgram()
            } else if ThisProcess.uptime - lastWithoutDaemon > Self.socketWait {
                throw CommandError(
                    .failed, "a daemon has \(path), but does not listen at \(configuration.socketPath)",
                    hint: "Restart the daemon.")
            }
            if !hasTold, ThisProcess.uptime - start > .seconds(1) {
                Console.tell("syncd: waiting for another syncd that is writing to \(path)")
                hasTold = true
            }
            _ = Cancellation().sleep(for: StoreLock.pollInterval)
        }
    }
}
