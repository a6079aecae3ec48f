import Glibc
import SyncdBytes
import SyncdModel

/// A charset that iconv has.
package struct Charset: Sendable, Equatable {
    package static let utf8 = Charset(iconvName: "UTF-8")
    /// Latin-1 is read as this, as browsers do.
    package static let windows1252 = Charset(iconvName: "WINDOWS-1252")

    package let name: String

    init(iconvName: String) { name = iconvName }

    package init?(named written: String) {
        switch written.lowercased().filter({ $0 != "-" && $0 != "_" }) {
        case "utf8", "utf8sig": self = .utf8
        case "latin1", "iso88591", "windows1252", "cp1252": self = .windows1252
        // iconv's own Shift_JIS turns a backslash into a yen sign.
        case "shiftjis", "sjis": name = "CP932"
        default:
            // To iconv no name means the locale's, and a slash starts options such as `//IGNORE`.
            guard written.utf8.contains(where: \.isNameCharacter),
                written.utf8.allSatisfy({ $0.isNameCharacter || "-.:".utf8.contains($0) }),
                Transcoder(ArraySource([]), from: 0, charset: Charset(iconvName: written)) != nil
            else { return nil }
            name = written.uppercased()
        }
    }

    /// Whether ASCII takes more than a byte in it.
    var isWide: Bool { ["UTF-16", "UTF16", "UTF-32", "UTF32", "UCS", "UNICODE"].contains(where: name.hasPrefix) }
}

/// Turns a charset into UTF-8. What is not of the charset becomes a byte that is not UTF-8 either, so the parser that
/// follows finds it, and says where in its own terms.
final class Transcoder: TextStage {
    private let source: any ByteSource
    private let converter: iconv_t
    private let charset: Charset
    private var offset: Int
    private var input = ByteBuffer()

    init?(_ source: any ByteSource, from offset: Int, charset: Charset) {
        guard let converter = iconv_open("UTF-8", charset.name), Int(bitPattern: converter) != -1 else { return nil }
        (self.source, self.offset, self.charset, self.converter) = (source, offset, charset, converter)
    }

    deinit { iconv_close(converter) }

    func produce(into output: inout ByteBuffer) throws -> Bool {
        let before = input.count
        let hasMore = try source.fill(&input, from: offset, count: StagedText.pieceSize)
        offset += input.count - before
        var next: UnsafeMutablePointer<CChar>? = .init(mutating: input.unsafeStart.assumingMemoryBound(to: CChar.self))
        var left = input.count
        while left > 0 {
            let status = convert(&next, &left, into: &output)
            // The piece ends inside a character.
            if status == EINVAL, hasMore { break }
            guard status != 0, status != E2BIG else { continue }
            let byte = input.slice[input.count - left]
            // Windows reads its five unassigned bytes as the code points of their numbers.
            output.append(charset == .windows1252 ? [0xc2, byte] : [0xff])
            (next, left) = (next?.successor(), left - 1)
        }
        input.removeFirst(input.count - left)
        // Some converters hold back a letter in case an accent follows.
        next = nil
        if !hasMore { _ = convert(&next, &left, into: &output) }
        return hasMore
    }

    /// Gives `errno`, or 0.
    private func convert(_ next: inout UnsafeMutablePointer<CChar>?, _ left: inout Int, into output: inout ByteBuffer)
        -> Int32
    {
        var status: Int32 = 0
        output.append(upTo: StagedText.pieceSize) { space in
            var (end, room) = (space.baseAddress?.assumingMemoryBound(to: CChar.self), space.count)
            if iconv(converter, &next, &left, &end, &room) == -1 { status = errno }
            return space.count - room
        }
        return status
    }
}
