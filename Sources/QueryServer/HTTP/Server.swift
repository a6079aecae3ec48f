import Glibc
import SyncdBytes
import SyncdCMicroHTTPD
import SyncdPosix
import Synchronization

/// HTTP/1.1 on a listening socket, through libmicrohttpd. Each client has a thread, so a handler may block.
package final class Server: Sendable {
    /// With the connections that are past it, this leaves half of the process's descriptors to the feeds and the store.
    /// Those that are open already, as inherited ones are, do not count.
    package static var connectionLimit: Int {
        let free = (0..<Int32(min(ThisProcess.fileLimit, 4096))).count { fcntl($0, F_GETFD) == -1 }
        return min(1000, max(1, free * 5 / 11))
    }
    /// Of the request line and the headers together.
    package static let headLimit = 32 << 10
    /// For a client that neither sends nor reads. A handler that waits is spared.
    static let idleSeconds = 300

    private let dispatcher: Dispatcher
    /// The address of the library's daemon, until it stops.
    private let daemon: Atomic<UInt>

    /// Starts to serve. The descriptor stays the caller's. `routes` is asked first, and gives nil for the others.
    /// At the limit, a connection that has been idle for `patience` is closed to make room. TCP needs a `gate`.
    package init(
        listening descriptor: Int32, reads: ReadService, connectionLimit: Int = Server.connectionLimit,
        patience: Duration = .seconds(5), gate: Gate? = nil,
        routes: @escaping @Sendable (Request) -> Response? = { _ in nil }
    ) throws(SystemError) {
        let admission = Admission(limit: connectionLimit, patience: patience)
        dispatcher = Dispatcher(reads: reads, routes: routes, admission: admission, gate: gate)
        let copy = try systemCall("serve the socket") { fcntl(descriptor, F_DUPFD_CLOEXEC, 0) }
        // A head shares its memory with the response's headers and with the library's index of both.
        let settings = syncd_server_settings(
            listener: copy, connections: UInt32(admission.limit + admission.margin),
            connection_memory: Self.headLimit * 5 / 4,
            idle_seconds: UInt32(Self.idleSeconds), stack_size: 8 << 20,
            context: Unmanaged.passUnretained(dispatcher).toOpaque(), connection: noteConnection,
            begin: beginExchange, answer: continueExchange, end: endExchange)
        guard let started = syncd_start_server(settings) else { throw SystemError(errno, "serve the socket") }
        daemon = Atomic(UInt(bitPattern: started))
    }

    deinit { stop() }

    /// Ends the reads, closes every connection and waits for its thread. Wake what waits in `routes` first.
    package func stop() {
        guard let started = OpaquePointer(bitPattern: daemon.exchange(0, ordering: .relaxed)) else { return }
        dispatcher.reads.stop()
        MHD_stop_daemon(started)
    }
}

/// One request, from its first line until its response has been sent.
private final class Exchange {
    var request: Request
    var hasHead = false

    init(target: [UInt8]) { request = Request(target: target) }
}

/// A stream, and what the library has not yet taken of its last piece.
private final class Transfer {
    let stream: any BodyStream
    var piece = ByteBuffer()
    var taken = 0

    init(_ stream: any BodyStream) { self.stream = stream }

    func fill(_ space: UnsafeMutableRawBufferPointer) -> Int {
        while taken == piece.count {
            piece.removeAll()
            taken = 0
            guard let hasMore = try? stream.read(into: &piece) else { return SYNCD_STREAM_FAILED }
            guard hasMore else { return SYNCD_STREAM_ENDED }
        }
        let count = min(space.count, piece.count - taken)
        space.copyMemory(from: piece.slice.part(taken..<taken + count).unsafeBytes)
        taken += count
        return count
    }
}

private typealias Context = UnsafeMutableRawPointer
private typealias Text = UnsafePointer<CChar>

private func object<Object: AnyObject>(at context: Context?, _: Object.Type) -> Object? {
    context.map { Unmanaged<Object>.fromOpaque($0).takeUnretainedValue() }
}

/// The library closes a connection's descriptor only after it has told of the end.
private func noteConnection(
    context: Context?, connection: OpaquePointer?, mark: UnsafeMutablePointer<Context?>?,
    event: MHD_ConnectionNotificationCode
) {
    guard let admission = object(at: context, Dispatcher.self)?.admission, let mark else { return }
    if event == .CONNECTION_NOTIFY_STARTED {
        let client = admission.add(descriptor: syncd_connection_descriptor(connection))
        mark.pointee = Unmanaged.passRetained(client).toOpaque()
    } else if let client = mark.pointee.take() {
        admission.remove(Unmanaged<Admission.Client>.fromOpaque(client).takeRetainedValue())
    }
}

/// Only here is the target still as it was sent.
private func beginExchange(_: Context?, target: Text?, _: OpaquePointer?) -> Context? {
    guard let target else { return nil }
    let exchange = Exchange(target: ByteSlice(unsafe: target, count: strlen(target)).array)
    // The library would now index the parameters in this buffer, and drop a client that sends many hundreds.
    strchr(target, Int32(UInt8(ascii: "?")))?.successor().pointee = 0
    return Unmanaged.passRetained(exchange).toOpaque()
}

private func endExchange(
    _: Context?, connection: OpaquePointer?, exchange: UnsafeMutablePointer<Context?>?, _: MHD_RequestTerminationCode
) {
    object(at: syncd_connection_context(connection), Admission.Client.self)?.endAnswer()
    if let context = exchange?.pointee { Unmanaged<Exchange>.fromOpaque(context).release() }
    exchange?.pointee = nil
}

private func continueExchange(
    context: Context?, connection: OpaquePointer?, _: Text?, method: Text?, _: Text?, _: Text?,
    uploaded: UnsafeMutablePointer<Int>?, state: UnsafeMutablePointer<Context?>?
) -> MHD_Result {
    guard let exchange = object(at: state?.pointee, Exchange.self), let method, let uploaded else { return .NO }
    // An answer in the first call, or before the upload has been taken, would close the connection.
    guard exchange.hasHead, uploaded.pointee == 0 else {
        exchange.hasHead = true
        uploaded.pointee = 0
        return .YES
    }
    guard let dispatcher = object(at: context, Dispatcher.self),
        let client = object(at: syncd_connection_context(connection), Admission.Client.self)
    else { return .NO }
    client.beginAnswer()
    exchange.request.method = String(cString: method)
    exchange.request.peer = Peer(descriptor: syncd_connection_descriptor(connection))
    MHD_get_connection_values(connection, .HEADER_KIND, addHeader, state?.pointee)
    exchange.request.moveAuthorityToHost()
    let response = dispatcher.respond(to: exchange.request, from: client)
    guard let reply = makeReply(response.body, isHead: exchange.request.method == "HEAD") else { return .NO }
    defer { MHD_destroy_response(reply) }
    for header in response.headers {
        _ = header.name.withCString { name in header.value.withCString { MHD_add_response_header(reply, name, $0) } }
    }
    return MHD_queue_response(connection, UInt32(response.status), reply)
}

private func addHeader(exchange: Context?, _: MHD_ValueKind, name: Text?, value: Text?) -> MHD_Result {
    guard let exchange = object(at: exchange, Exchange.self), let name, let value else { return .YES }
    exchange.request.headers.append(Header(String(cString: name), String(cString: value)))
    return .YES
}

private func makeReply(_ body: Response.Body, isHead: Bool) -> OpaquePointer? {
    switch body {
    case .whole(var bytes):
        return MHD_create_response_from_buffer(bytes.count, &bytes, .RESPMEM_MUST_COPY)
    case .stream(let stream):
        // For HEAD the library would still send the last chunk of a body of unknown size.
        let size = stream.length.map(UInt64.init) ?? (isHead ? 0 : .max)
        let transfer = Unmanaged.passRetained(Transfer(stream))
        let reply = MHD_create_response_from_callback(
            size, stream.length == nil ? 4 << 10 : 64 << 10,
            { transfer, _, space, count in
                object(at: transfer, Transfer.self)?.fill(.init(start: space, count: count)) ?? SYNCD_STREAM_FAILED
            }, transfer.toOpaque(),
            { transfer in
                if let transfer { Unmanaged<Transfer>.fromOpaque(transfer).release() }
            })
        if reply == nil { transfer.release() }
        return reply
    }
}
