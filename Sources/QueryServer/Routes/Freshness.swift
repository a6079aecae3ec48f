import Bytes
import Hashing
import LocalStore
import Posix

/// What every read says about the data behind it: `Syncd-Version`, `Age` and `ETag`.
struct Freshness {
    private let version: String
    private let age: Int64

    init(of entities: some Sequence<Int>, in snapshot: Snapshot) throws {
        version = snapshot.version
        age = try snapshot.confirmed(entities: Array(entities)).map { max(0, WallClock.now - $0) / 1_000_000 } ?? 0
    }

    /// Stands for the data, the model, the target, and the `variant` that the request's headers chose.
    static func tag(for request: Request, in snapshot: Snapshot, variant: [Int] = []) -> UInt64 {
        let data = Digest.of(snapshot.version, seed: snapshot.header.modelFingerprint)
        let resource = request.target.withSlice { Digest.of($0, seed: data) }
        var chosen = ByteBuffer()
        for number in variant { chosen.append(littleEndian: number) }
        return Digest.of(chosen.slice, seed: resource)
    }

    var headers: [Header] { [Header("Syncd-Version", version), Header("Age", String(age))] }

    /// A 304 if the client has this tag, and else what `make` gives.
    func response(to request: Request, tag: UInt64, _ make: () throws -> Response) rethrows -> Response {
        let text = "\"" + String(tag, radix: 36) + "\""
        let isKnown = request.headers["If-None-Match"]?.listItems().contains { [text, "w/" + text, "*"].contains($0) }
        var response = isKnown == true ? Response(status: 304, headers: [], body: .whole([])) : try make()
        response.headers += headers
        response.headers.append(Header("ETag", text))
        return response
    }
}
