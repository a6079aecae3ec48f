import Glibc
import SyncdBytes
import SyncdJSONStream

/// A number as its digits, so that an integer is read exactly and never by way of a double.
package struct DecimalNumber {
    private let isNegative: Bool
    private let whole: ByteSlice
    private let fraction: ByteSlice
    private var exponent = 0
    /// The digits on both sides of the point as one number. It is right if there are at most 18.
    private var digits = 0

    /// Those that a double holds exactly.
    private static let powersOfTen: [Double] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
        1e20, 1e21, 1e22,
    ]

    /// Reads what JSON allows, and also `+5`, `04`, `.5` and `5.`.
    @inline(__always) package init?(_ text: ByteSlice) {
        var cursor = TextCursor(text)
        isNegative = cursor.sign() == -1
        whole = cursor.digits(addingTo: &digits)
        fraction = cursor.take(".") ? cursor.digits(addingTo: &digits) : .empty
        guard whole.count &+ fraction.count > 0 else { return nil }
        if cursor.isAtEnd { return }
        guard let exponent = Self.exponent(atEndOf: cursor) else { return nil }
        self.exponent = exponent
    }

    @inline(never) private static func exponent(atEndOf rest: TextCursor) -> Int? {
        var cursor = rest
        guard cursor.take("e") || cursor.take("E"), case let sign = cursor.sign() ?? 1, cursor.isAtDigit else {
            return nil
        }
        let size = cursor.digits().reduce(0) { min($0 * 10 + Int($1 & 0xf), 1 << 40) }
        return cursor.isAtEnd ? sign * size : nil
    }

    /// The number times ten to the `power`, rounded down. Nil if that does not fit.
    @inline(__always) package func scaled(byPowerOfTen power: Int = 0) -> (value: Int64, isExact: Bool)? {
        guard fraction.isEmpty, exponent == 0, power >= 0, whole.count + power <= 18 else {
            return scaledDigitByDigit(power)
        }
        var value = Int64(isNegative ? -digits : digits)
        for _ in 0..<power { value &*= 10 }
        return (value, true)
    }

    @inline(never) private func scaledDigitByDigit(_ power: Int) -> (value: Int64, isExact: Bool)? {
        let total = whole.count + fraction.count
        let point = whole.count + exponent + power
        var magnitude: UInt64 = 0
        var isExact = true
        for index in 0..<total {
            let digit = UInt64((index < whole.count ? whole[index] : fraction[index &- whole.count]) & 0xf)
            if index >= point {
                isExact = isExact && digit == 0
            } else {
                guard magnitude <= 1 << 60 else { return nil }
                magnitude = magnitude &* 10 &+ digit
            }
        }
        var zeros = point - total
        while zeros > 0, magnitude != 0 {
            guard magnitude <= 1 << 60 else { return nil }
            (magnitude, zeros) = (magnitude &* 10, zeros &- 1)
        }
        guard isNegative else { return Int64(exactly: magnitude).map { ($0, isExact) } }
        if !isExact { magnitude += 1 }
        return magnitude <= 1 << 63 ? (Int64(truncatingIfNeeded: 0 &- magnitude), isExact) : nil
    }

    /// The nearest double, which is infinite if the number is too large.
    @inline(__always) package func nearestDouble(scratch: inout ByteBuffer) -> Double {
        let power = exponent - fraction.count
        guard whole.count + fraction.count <= 15, abs(power) <= 22 else { return parsedByLibrary(scratch: &scratch) }
        // The digits and the power of ten are both exact as doubles, so one operation rounds correctly.
        let scale = Self.powersOfTen[abs(power)]
        let magnitude = power < 0 ? Double(digits) / scale : Double(digits) * scale
        return isNegative ? -magnitude : magnitude
    }

    /// Leaves out the decimal point, which `strtod` would take from the locale.
    @inline(never) private func parsedByLibrary(scratch: inout ByteBuffer) -> Double {
        scratch.removeAll()
        if isNegative { scratch.append(UInt8(ascii: "-")) }
        scratch.append(whole)
        scratch.append(fraction)
        scratch.append(UInt8(ascii: "e"))
        scratch.appendJSONNumber(Int64(exponent - fraction.count))
        scratch.append(0)
        return strtod(scratch.unsafeStart.assumingMemoryBound(to: CChar.self), nil)
    }
}
