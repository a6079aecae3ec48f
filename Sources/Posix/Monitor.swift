import Glibc

/// State that threads share, and a way to wait until it changes.
/// It is built on pthreads because `Synchronization.Mutex` has no condition, and ThreadSanitizer misreads it.
@usableFromInline
package final class Monitor<State>: @unchecked Sendable {
    @usableFromInline let mutex = UnsafeMutablePointer<pthread_mutex_t>.allocate(capacity: 1)
    @usableFromInline let condition = UnsafeMutablePointer<pthread_cond_t>.allocate(capacity: 1)
    /// Unpadded, an empty state has the address of the object's header, and ThreadSanitizer sees races with that.
    @usableFromInline var guarded: (padding: Bool, state: State)

    package init(_ state: State) {
        guarded = (false, state)
        pthread_mutex_init(mutex, nil)
        var attributes = pthread_condattr_t()
        pthread_condattr_init(&attributes)
        pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC)
        pthread_cond_init(condition, &attributes)
        pthread_condattr_destroy(&attributes)
    }

    deinit {
        pthread_cond_destroy(condition)
        pthread_mutex_destroy(mutex)
        condition.deallocate()
        mutex.deallocate()
    }

    /// Runs `body` under the lock, and wakes nobody.
    @inlinable
    package func withLock<Result, Thrown>(_ body: (inout State) throws(Thrown) -> Result) throws(Thrown) -> Result {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        return try body(&guarded.state)
    }

    /// Runs `body` under the lock, then wakes all who wait.
    @inlinable
    package func update<Result, Thrown>(_ body: (inout State) throws(Thrown) -> Result) throws(Thrown) -> Result {
        pthread_mutex_lock(mutex)
        defer {
            pthread_cond_broadcast(condition)
            pthread_mutex_unlock(mutex)
        }
        return try body(&guarded.state)
    }

    /// Waits until `ready` gives a result.
    package func wait<Result>(until ready: (inout State) -> Result?) -> Result {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        while true {
            if let result = ready(&guarded.state) { return result }
            pthread_cond_wait(condition, mutex)
        }
    }

    /// Waits until `ready` gives a result, or gives nil once `timeout` has passed.
    @inlinable package func wait<Result>(timeout: Duration, until ready: (inout State) -> Result?) -> Result? {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        if let result = ready(&guarded.state) { return result }
        var deadline = timespec(after: timeout)
        while pthread_cond_timedwait(condition, mutex, &deadline) != ETIMEDOUT {
            if let result = ready(&guarded.state) { return result }
        }
        return ready(&guarded.state)
    }
}

extension timespec {
    /// By the monotonic clock.
    @usableFromInline init(after timeout: Duration) {
        self.init()
        clock_gettime(CLOCK_MONOTONIC, &self)
        let (seconds, attoseconds) = min(max(timeout, .zero), .seconds(Int32.max)).components
        let nanoseconds = tv_nsec + Int(attoseconds / 1_000_000_000)
        tv_sec += Int(seconds) + nanoseconds / 1_000_000_000
        tv_nsec = nanoseconds % 1_000_000_000
    }
}
