import Glibc
import SyncdConfiguration
import SyncdLocalStore
import SyncdPosix
import SyncdRuntime

/// A copy of the store for a dry run. The run is a real one, so that it is exact across feeds and model changes.
enum Scratch {
    /// The directories in use, for whoever ends the process early.
    private static let directories = Monitor<Set<String>>([])

    /// Where large temporary files go.
    static var parent: String {
        ThisProcess.variable("TMPDIR") ?? (access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp")
    }

    /// `body` gets a directory of its own, which is removed afterwards.
    static func withDirectory<Result>(_ body: (String) throws -> Result) throws -> Result {
        let directory = try directories.withLock {
            $0.insert(try FileSystem.makeUniqueDirectory(prefix: parent + "/syncd-")).memberAfterInsert
        }
        defer {
            FileSystem.removeDirectory(directory)
            directories.withLock { _ = $0.remove(directory) }
        }
        return try body(directory)
    }

    static func withCopy<Result>(of configuration: Configuration, _ body: (LockedStore) throws -> Result) throws
        -> Result
    {
        try withDirectory { directory in
            var copied = configuration
            copied.storePath = directory + "/copy.db"
            // A diff is read from the changes that the copy remembers.
            copied.history = max(copied.history, .seconds(86400))
            if try StoreReader.open(configuration.storePath) != nil {
                try Store.backup(from: configuration.storePath, to: copied.storePath)
            }
            let store = try LockedStore(copied, lock: nil, original: configuration.storePath)
            return try store.use { try body(store) }
        }
    }

    /// For a command, before it starts any other thread.
    static func removeOnSignal() throws {
        let signals = Signals(holding: [SIGINT, SIGTERM, SIGHUP])
        try Worker {
            while true {
                guard let number = signals.next() else { continue }
                removeAll()
                Signals.die(of: number)
            }
        }
    }

    static func removeAll() { directories.withLock { for directory in $0 { FileSystem.removeDirectory(directory) } } }
}
