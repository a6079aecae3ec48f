import Glibc

/// A thread of our own. SQLite and libcurl block, and so must stay off Swift's task pool.
package final class Worker: Sendable {
    private let body: @Sendable () -> Void
    private let isDone = Monitor(false)

    @discardableResult
    package init(_ body: @escaping @Sendable () -> Void) throws(SystemError) {
        self.body = body
        var attributes = pthread_attr_t()
        pthread_attr_init(&attributes)
        defer { pthread_attr_destroy(&attributes) }
        pthread_attr_setdetachstate(&attributes, Int32(PTHREAD_CREATE_DETACHED))
        // Set here so that the depth limits hold whatever `ulimit -s` says.
        pthread_attr_setstacksize(&attributes, 8 << 20)
        let retained = Unmanaged.passRetained(self)
        var thread = pthread_t()
        let status = pthread_create(
            &thread, &attributes,
            { context in
                if let context { Unmanaged<Worker>.fromOpaque(context).takeRetainedValue().run() }
                return nil
            }, retained.toOpaque())
        guard status == 0 else {
            retained.release()
            throw SystemError(status, "start a thread")
        }
    }

    package func join() { isDone.wait { $0 ? () : nil } }

    private func run() {
        body()
        isDone.update { $0 = true }
    }
}
