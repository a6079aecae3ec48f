import SyncdBytes
import SyncdCXXHash

/// XXH3, whose values are the same in every process and so can be stored.
package enum Digest {
    package static func of(_ bytes: ByteSlice, seed: UInt64 = 0) -> UInt64 {
        XXH3_64bits_withSeed(bytes.unsafeBytes.baseAddress, bytes.count, seed)
    }

    package static func of(_ text: String, seed: UInt64 = 0) -> UInt64 { text.withSlice { of($0, seed: seed) } }

    package static func wide(_ bytes: ByteSlice, seed: UInt64 = 0) -> (high: UInt64, low: UInt64) {
        let hash = XXH3_128bits_withSeed(bytes.unsafeBytes.baseAddress, bytes.count, seed)
        return (hash.high64, hash.low64)
    }
}
