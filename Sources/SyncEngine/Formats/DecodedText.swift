import SyncdBytes
import SyncdModel
import SyncdPosix

/// A body as UTF-8, without its byte order mark.
package final class DecodedText: ByteSource {
    private static let marks: [(bytes: [UInt8], charset: String)] = [
        ([0xef, 0xbb, 0xbf], "UTF-8"), ([0xff, 0xfe, 0, 0], "UTF-32LE"), ([0, 0, 0xfe, 0xff], "UTF-32BE"),
        ([0xff, 0xfe], "UTF-16LE"), ([0xfe, 0xff], "UTF-16BE"),
    ]

    package let charset: Charset
    private let source: any ByteSource
    private let start: Int
    private let cancellation: Cancellation?

    /// The charset is the one that a mark, `encoding`, the server or an XML declaration states, in that order.
    package init(_ page: Page, encoding: Charset?, directory: String, cancellation: Cancellation?) throws {
        let head = try page.body.bytes(at: 0, upTo: 256)
        let mark = Self.marks.first { head.starts(with: $0.bytes) }
        if let mark {
            charset = Charset(iconvName: mark.charset)
        } else if head.count >= 2, (0x09..<0x7f).contains(head[0] | head[1]), head[0] == 0 || head[1] == 0,
            encoding?.name.contains("32") != true || encoding?.isWide != true
        {
            charset = Charset(iconvName: head[1] == 0 ? "UTF-16LE" : "UTF-16BE")
        } else {
            charset = encoding ?? Self.believed(page.charsetName ?? Self.declaredName(in: head), head: head)
        }
        self.cancellation = cancellation
        let markLength = mark?.bytes.count ?? 0
        if charset == .utf8 {
            (source, start) = (page.body, markLength)
        } else if let transcoder = Transcoder(page.body, from: markLength, charset: charset) {
            (source, start) = (StagedText(transcoder, directory: directory), 0)
        } else {
            throw Failure(.badDocument, "the body is in \(charset.name), which this system's iconv cannot read")
        }
    }

    package func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) throws {
        if cancellation?.isCancelled == true { throw Failure.refreshCancelled }
        try source.read(at: start + offset, upTo: limit, into: &buffer)
    }

    /// For a parser that has met what is not UTF-8.
    func failure(at place: String) -> Failure {
        guard charset == .utf8 else {
            let name = charset.name.hasPrefix("UTF-") ? String(charset.name.prefix(6)) : charset.name
            return Failure(
                .badDocument, "the body is not valid \(name) at \(place)",
                hint: "If it is in another charset, name that with `encoding`, as in `encoding: utf-8`.")
        }
        return Failure(
            .badDocument, "the body is not UTF-8 at \(place)",
            hint: "Name its charset with `encoding`. For Latin-1 or Windows-1252, set `encoding: latin1`.")
    }

    /// Servers say `us-ascii` for want of a setting, and .NET declares UTF-16 in whatever it writes.
    private static func believed(_ name: String?, head: [UInt8]) -> Charset {
        guard let name, !["us-ascii", "ascii"].contains(name), let charset = Charset(named: name) else { return .utf8 }
        return charset.isWide && !head.contains(0) ? .utf8 : charset
    }

    private static func declaredName(in head: [UInt8]) -> String? {
        let declaration = head.drop { $0 <= 0x20 }.prefix { $0 != UInt8(ascii: ">") }
        guard declaration.starts(with: "<?xml".utf8) else { return nil }
        let words = declaration.split { $0 <= 0x20 || "=\"'".utf8.contains($0) }
        let name = words.drop { !$0.elementsEqual("encoding".utf8) }.dropFirst().first
        return name.map { String(decoding: $0, as: UTF8.self).lowercased() }
    }
}
