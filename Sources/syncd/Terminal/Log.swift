import SyncdModel
import SyncdPosix

/// The daemon's events on standard error, one line each.
enum Log {
    /// The numbers are syslog's.
    enum Level: Int {
        case error = 3
        case warning = 4
        case info = 6
    }

    /// Beyond this a pipe could mix the lines of two threads.
    private static let lineLimit = 4000

    private static let isJournal = ThisProcess.variable("JOURNAL_STREAM").map { $0 == StandardStream.error.identity }

    /// How a line starts for journald. Nil where standard error goes elsewhere.
    static func priority(_ level: Level) -> String? { isJournal == true ? "<\(level.rawValue)>" : nil }

    static func write(_ level: Level, _ message: String) {
        let start = priority(level) ?? "\(Timestamp.format(WallClock.now).prefix(23))Z \(level): "
        var line = start + message.visible
        if line.utf8.count > lineLimit { line = String(decoding: line.utf8.prefix(lineLimit), as: UTF8.self) + "…" }
        try? StandardStream.error.write(line + "\n")
    }

    static func write(_ error: any Error, consequence: String? = nil) {
        let error = CommandError(error)
        for line in error.lines { write(.error, line + (error.hint.map { ". \($0)" } ?? "")) }
        if let consequence { write(.error, consequence) }
    }
}
