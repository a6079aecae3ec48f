import Glibc

/// A system call that failed, with what it was for.
package struct SystemError: Error, CustomStringConvertible {
    package let code: Int32
    /// What could not be done, such as "open feed.json".
    package let action: String

    package init(_ code: Int32, _ action: String) {
        self.code = code
        self.action = action
    }

    package var description: String { "cannot \(action): \(String(cString: strerror(code)))" }

    package var isDiskFull: Bool { code == ENOSPC || code == EDQUOT || code == EFBIG }
}

/// Makes a call that gives -1 on failure, again if a signal interrupts it.
@discardableResult
package func systemCall<Result: FixedWidthInteger>(
    _ action: @autoclosure () -> String, _ call: () -> Result
) throws(SystemError) -> Result {
    while true {
        let result = call()
        if result != -1 { return result }
        let code = errno
        if code != EINTR { throw SystemError(code, action()) }
    }
}
