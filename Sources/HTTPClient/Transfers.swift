import SyncdBytes
import SyncdCCurl
import SyncdPosix

/// Takes one response as it arrives. An error that it throws ends the transfer.
package protocol HTTPReceiver: AnyObject {
    func receive(_ head: HTTPHead) throws
    func receive(_ piece: ByteSlice) throws
    /// The last call. The error is an `HTTPError`, or what the receiver threw.
    func end(_ outcome: Result<HTTPHead, any Error>)
}

/// The requests under way on one multi handle. One thread uses it at a time.
final class Transfers {
    private final class Transfer {
        let request: HTTPRequest
        let receiver: any HTTPReceiver
        let handle: CurlHandle
        let authorities: SystemAuthorities
        /// Why the server's certificate was refused by the system's other authorities.
        var refusal: HTTPError?
        var socket: File?
        var head: HTTPHead?
        var lastActivity = ContinuousClock.now

        init(_ request: HTTPRequest, to receiver: any HTTPReceiver, authorities: SystemAuthorities) throws(HTTPError) {
            (self.request, self.receiver, self.authorities) = (request, receiver, authorities)
            handle = try CurlHandle()
        }
    }

    /// The connections that are kept at the least.
    private static let keptConnections = 64

    let multi: CurlMulti
    private let route: HTTPSession.Route
    private var active: [Transfer] = []
    private var mostActive = 0
    /// Those that last knew a server.
    private var authorities = SystemAuthorities.directory

    init(_ route: HTTPSession.Route, multi: CurlMulti) { (self.route, self.multi) = (route, multi) }

    func start(_ request: HTTPRequest, to receiver: any HTTPReceiver) {
        start(request, to: receiver, authorities: request.tls.authority == nil ? authorities : .directory)
    }

    /// Nil stands for all.
    func cancel(_ receiver: (any HTTPReceiver)?) {
        for transfer in active where receiver == nil || transfer.receiver === receiver {
            end(transfer, .failure(HTTPError(.cancelled, "the request was cancelled")))
        }
    }

    /// Does what can be done without waiting, and gives how long it can wait then.
    func advance() -> Duration {
        let outcomes = Result { () throws(HTTPError) in try multi.perform() }
        var patience = Duration.seconds(3600)
        for transfer in active {
            do {
                if try deliver(transfer, outcome: outcomes.get()[transfer.handle.easy]) { continue }
                patience = min(patience, try silenceLeft(to: transfer))
            } catch {
                end(transfer, .failure(error))
            }
        }
        return patience
    }

    @discardableResult
    private func start(_ request: HTTPRequest, to receiver: any HTTPReceiver, authorities: SystemAuthorities)
        -> Transfer?
    {
        do {
            let transfer = try Transfer(request, to: receiver, authorities: authorities)
            try transfer.handle.configure(request, authorities: authorities)
            transfer.socket = try transfer.handle.configure(route, for: request)
            active.append(transfer)
            mostActive = max(mostActive, active.count)
            multi.keep(connections: max(Self.keptConnections, mostActive))
            multi.add(transfer.handle)
            return transfer
        } catch {
            receiver.end(.failure(error))
            return nil
        }
    }

    /// Gives whether the transfer is over.
    private func deliver(_ transfer: Transfer, outcome: CURLcode?) throws -> Bool {
        let reception = transfer.handle.reception
        if outcome != nil { reception.settleHead() }
        if transfer.head == nil, var head = reception.head {
            if transfer.request.cookies != nil { head.cookies = transfer.handle.cookies }
            if transfer.refusal != nil, transfer.request.tls.authority == nil { authorities = transfer.authorities }
            transfer.head = head
            try transfer.receiver.receive(head)
        }
        if transfer.head != nil, !reception.body.isEmpty { try transfer.receiver.receive(reception.body.slice) }
        reception.body.removeAll()
        guard reception.headBytes <= Reception.headLimit else { throw HTTPError.headTooLarge }
        guard let outcome else { return false }
        guard outcome == CURLE_OK else { return try fail(transfer, code: outcome) }
        // libcurl calls this a success.
        guard let head = transfer.head else {
            throw HTTPError(.interrupted, "the connection closed within the headers")
        }
        end(transfer, .success(head))
        return true
    }

    /// Many systems have an authority only in their bundle, and some only in their directory. Nothing was sent yet.
    private func fail(_ transfer: Transfer, code: CURLcode) throws(HTTPError) -> Bool {
        let (error, tls) = (transfer.handle.error(code), transfer.request.tls)
        if let refusal = transfer.refusal { throw error.kind == .certificate ? refusal : error }
        guard code == CURLE_PEER_FAILED_VERIFICATION, tls.authority == nil || tls.alsoTrustsSystem else { throw error }
        remove(transfer)
        start(transfer.request, to: transfer.receiver, authorities: transfer.authorities.other)?.refusal = error
        return true
    }

    private func silenceLeft(to transfer: Transfer) throws(HTTPError) -> Duration {
        // Taken after the receivers have run, whose time is not the server's silence.
        if transfer.handle.reception.wasActive { transfer.lastActivity = .now }
        transfer.handle.reception.wasActive = false
        guard let timeout = transfer.request.timeout else { return .seconds(3600) }
        let left = timeout - transfer.lastActivity.duration(to: .now)
        guard left > .zero else {
            let seconds = Double(timeout.microseconds) / 1e6
            throw HTTPError(.timedOut, "timed out: the server was silent for \(seconds) seconds")
        }
        // libcurl 7.88 can sleep through the moment at which an address has had its share of the time.
        return transfer.head == nil ? min(left, timeout / 8) : left
    }

    private func end(_ transfer: Transfer, _ outcome: Result<HTTPHead, any Error>) {
        remove(transfer)
        transfer.receiver.end(outcome)
    }

    private func remove(_ transfer: Transfer) {
        multi.remove(transfer.handle)
        active.removeAll { $0 === transfer }
    }
}
