import SyncdPosix

/// Makes any number of requests at a time on one thread, over connections that they share and that it keeps. It
/// follows no redirect and decompresses nothing. Any thread may call it, and receivers are called on the pool's own.
package final class HTTPPool: Sendable {
    private enum Order {
        case start(HTTPRequest, any HTTPReceiver)
        case cancel(any HTTPReceiver)
    }

    private struct State {
        var orders: [Order] = []
        /// Made with the thread, for the first request.
        var multi: CurlMulti?
        var isClosed = false
    }

    private let environment: [String: String]
    private let state = Monitor(State())

    /// `environment` holds the proxy variables, if any.
    package init(environment: [String: String]) { self.environment = environment }

    deinit {
        state.withLock {
            $0.isClosed = true
            $0.multi?.wake()
        }
    }

    package func start(_ request: HTTPRequest, to receiver: any HTTPReceiver & Sendable) {
        do {
            try state.withLock { current in
                if current.multi == nil {
                    let multi = try CurlMulti()
                    try Worker { [state, environment] in
                        Self.run(Transfers(.network(environment: environment), multi: multi), state)
                    }
                    current.multi = multi
                }
                current.orders.append(.start(request, receiver))
                current.multi?.wake()
            }
        } catch {
            receiver.end(.failure(error as? HTTPError ?? HTTPError(.invalid, "\(error)")))
        }
    }

    /// The receiver's transfer ends soon, unless it has ended already.
    package func cancel(_ receiver: any HTTPReceiver & Sendable) {
        state.withLock {
            $0.orders.append(.cancel(receiver))
            $0.multi?.wake()
        }
    }

    private static func run(_ transfers: Transfers, _ state: Monitor<State>) {
        while carryOutOrders(in: state, on: transfers) { transfers.multi.wait(atMost: transfers.advance()) }
        transfers.cancel(nil)
    }

    /// Gives whether the pool is still open. The orders end with this call, since a receiver may hold the pool.
    private static func carryOutOrders(in state: Monitor<State>, on transfers: Transfers) -> Bool {
        let (orders, isClosed) = state.withLock { state in
            defer { state.orders = [] }
            return (state.orders, state.isClosed)
        }
        for order in orders {
            switch order {
            case .start(let request, let receiver): transfers.start(request, to: receiver)
            case .cancel(let receiver): transfers.cancel(receiver)
            }
        }
        return !isClosed
    }
}
