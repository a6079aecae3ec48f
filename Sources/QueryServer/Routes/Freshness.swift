import SyncdBytes
import SyncdHashing
import SyncdLocalStore
import SyncdPosix

/// What every read says about the data behind it: `Syncd-Version`, `Age` and `ETag`.
struct Freshness {
    private let version: String
    private let age: Int64

    init(of entities: some Sequence<Int>, in snapshot: Snapshot) throws {
        version = snapshot.version
        let now = WallClock.now
        age = try entities.reduce(0) { try max($0, now - (snapshot.confirmed(entity: $1) ?? now)) } / 1_000_000
    }

    /// Stands for the data, the model, the target, and the `variant` that the request's headers chose.
    static func tag(for request: Request, in snapshot: Snapshot, variant: [Int] = []) -> UInt64 {
        let data = Digest.of(snapshot.version, seed: snapshot.header.modelFingerprint)
        let resource = request.target.withSlice { Digest.of($0, seed: data) }
        return variant.withUnsafeBytes { Digest.of(ByteSlice(unsafe: $0), seed: resource) }
    }

    var headers: [Header] { [Header("Syncd-Version", version), Header("Age", String(age))] }

    /// A 304 if the client has this tag, and else what `make` gives.
    func response(to request: Request, tag: UInt64, _ make: () throws -> Response) rethrows -> Response {
        let text = Self.quote(tag)
        let isKnown = request.headers["If-None-Match"]?.listItems().contains { [text, "w/" + text, "*"].contains($0) }
        var response = isKnown == true ? Response(status: 304, headers: [], body: .whole([])) : try make()
        response.headers.append(Header("Syncd-Version", version))
        response.headers.append(Header("Age", String(age)))
        response.headers.append(Header("ETag", text))
        return response
    }

    /// In 13 digits, which with the quotes is as much as a string holds without allocating.
    private static func quote(_ tag: UInt64) -> String {
        String(unsafeUninitializedCapacity: 15) { text in
            for place in 0..<13 {
                let digit = UInt8(truncatingIfNeeded: tag >> UInt64(place * 5) & 31)
                text[13 - place] = digit < 10 ? UInt8(ascii: "0") + digit : UInt8(ascii: "a") + digit - 10
            }
            (text[0], text[14]) = (UInt8(ascii: "\""), UInt8(ascii: "\""))
            return 15
        }
    }
}
