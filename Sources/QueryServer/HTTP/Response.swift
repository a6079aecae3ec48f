import SyncdBytes

package struct Response {
    package enum Body {
        case whole([UInt8])
        case stream(any BodyStream)
    }

    package var status: Int
    package var headers: [Header]
    package var body: Body

    package init(status: Int = 200, headers: [Header], body: Body) {
        self.status = status
        self.headers = headers
        self.body = body
    }

    package init(status: Int = 200, contentType: String = Response.json, body: [UInt8]) {
        self.init(status: status, headers: [Header("Content-Type", contentType)], body: .whole(body))
    }

    package static let json = "application/json; charset=utf-8"

    /// Hands over the body piece by piece. A stream can be read once.
    package func readBody(_ consume: (ByteSlice) throws -> Void) throws {
        switch body {
        case .whole(let bytes):
            try bytes.withSlice(consume)
        case .stream(let stream):
            var buffer = ByteBuffer()
            while try stream.read(into: &buffer) {
                try consume(buffer.slice)
                buffer.removeAll()
            }
        }
    }
}

/// A body that is too large to hold, or that has no end.
package protocol BodyStream: AnyObject {
    /// Nil where it is not known beforehand.
    var length: Int? { get }

    /// Appends some bytes, and waits for them if it must. False at the end. An error cuts the response short.
    func read(into buffer: inout ByteBuffer) throws -> Bool
}
