import Glibc
import SyncdCPosix

package enum ThisProcess {
    /// `CommandLine` finds these by way of `environ`, and so loses them once a preloaded library has set a variable.
    package static var arguments: [String] {
        var words: [String] = []
        while let word = syncd_arguments()[words.count] { words.append(String(cString: word)) }
        return words
    }

    /// The variables that it was started with.
    package static let environment: [String: String] = {
        var variables: [String: String] = [:]
        var entry = environ
        while let text = entry.pointee {
            let bytes = UnsafeRawBufferPointer(start: text, count: strlen(text))
            if let equals = bytes.firstIndex(of: UInt8(ascii: "=")) {
                variables[String(decoding: bytes[..<equals], as: UTF8.self)] = String(
                    decoding: bytes[(equals + 1)...], as: UTF8.self)
            }
            entry += 1
        }
        return variables
    }()

    /// Nil if it is unset or empty.
    package static func variable(_ name: String) -> String? { environment[name].flatMap { $0.isEmpty ? nil : $0 } }

    /// The time since the machine started. It never jumps, and goes on during a suspend.
    package static var uptime: Duration {
        var time = timespec()
        clock_gettime(CLOCK_BOOTTIME, &time)
        return .seconds(time.tv_sec) + .nanoseconds(time.tv_nsec)
    }

    package static func releaseFreeMemory() { syncd_release_free_memory() }

    /// How many files it may have open.
    package static var fileLimit: Int { Int(getdtablesize()) }

    package static func raiseFileLimit() { syncd_raise_file_limit() }
}
