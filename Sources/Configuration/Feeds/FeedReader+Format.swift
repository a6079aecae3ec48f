import SyncEngine
import SyncdModel

extension FeedReader {
    /// Reads the keys that say how a body is written.
    func readFormat(into mapping: inout Mapping) {
        let isTable = section[.delimiter] != nil || section[.headerRow] != nil
        mapping.format = section[.format]?.choice() ?? (isTable ? .csv : nil)
        mapping.encoding = section[.encoding]?.parsed(
            as: "a charset that `iconv --list` names, such as `utf-8` or `windows-1250`", Charset.init(named:))
        mapping.delimiter = section[.delimiter]?.parsed(as: "one mark of ASCII, such as \";\" or \"\\t\"") { text in
            let bytes = Array((text == "\\t" ? "\t" : text).utf8)
            guard bytes.count == 1, let mark = bytes.first else { return nil }
            return mark == 0 || mark.isASCIILetter || mark.isASCIIDigit || "\"\r\n".utf8.contains(mark) ? nil : mark
        }
        mapping.headerRow = section[.headerRow]?.parsed(as: "the number of a row, from 1 to 1000000, or `none`") {
            text in
            text == "none" ? 0 : Int(text).flatMap { (1...1_000_000).contains($0) ? $0 : nil }
        }
        mapping.nanIsNull = section[.nanIsNull]?.boolean() ?? false

        guard let format = mapping.format else { return }
        let reason = "and this feed is \(format.rawValue.uppercased())"
        if format != .csv { section.forbid([.delimiter, .headerRow], "is for CSV, \(reason)") }
        if format == .csv || format == .xml, mapping.nanIsNull {
            section.forbid([.nanIsNull], "is for JSON, \(reason). List such words under `nulls` in the map")
        }
        guard format == .csv else { return }
        let documentKeys: [FeedKey] = [.error, .columns] + (mapping.loads.first?.records == Path() ? [] : [.records])
        section.forbid(documentKeys, "needs a document around the records, \(reason)")
    }
}
