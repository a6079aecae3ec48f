import Foundation
import SyncdBytes
import SyncdHashing
import SyncdJSONStream

/// The scanner must say the same wherever its window ends, and agree with Foundation's parser.
func fuzzJSON(_ input: [UInt8]) {
    let window = 1 + Int(input.withSlice { Digest.of($0) } % 24)
    let whole = outcome(of: input, window: 1 << 17, skips: false)
    check(whole == outcome(of: input, window: window, skips: false), "a window of \(window) reads something else")
    let skipped = outcome(of: input, window: window, skips: true)
    check(whole.map { _ in JSONLiteral.null } == skipped, "skipping gives \(skipped), but reading \(whole)")

    let theirs = try? JSONSerialization.jsonObject(with: Data(input), options: .fragmentsAllowed)
    switch whole {
    case .failure(let error):
        check(theirs == nil || foundationOverlooks(error, in: input), "only Foundation accepts this: \(error)")
    case .success:
        // Half a surrogate pair is well-formed, but has no value.
        guard let ours = try? JSONLiteral(parsing: input) else { return }
        check((try? JSONLiteral(parsing: ours.bytes))?.bytes == ours.bytes, "what is written reads back otherwise")
        check(canonical(input) != nil && canonical(input) == canonical(input).flatMap(canonical), "no canonical form")
        check(theirs.map { isSame(ours, $0) } ?? hasExtremeNumber(ours), "Foundation reads \(theirs as Any)")
    }
}

private func outcome(of input: [UInt8], window: Int, skips: Bool) -> Result<JSONLiteral, JSONError> {
    let cursor = JSONCursor(ArraySource(input), largestRead: window)
    do {
        if skips { try cursor.skip() }
        let value = skips ? .null : JSONLiteral(try cursor.read(keeping: .all))
        try cursor.endDocument()
        return .success(value)
    } catch let error as JSONError {
        return .failure(error)
    } catch {
        fatalError("\(error)")
    }
}

private func canonical(_ text: [UInt8]) -> [UInt8]? {
    var output = ByteBuffer()
    return (try? text.withSlice { try CanonicalJSON().append($0, to: &output) }).map { output.slice.array }
}

/// Foundation guesses encodings, and takes a comma before a closing bracket.
private func foundationOverlooks(_ error: JSONError, in input: [UInt8]) -> Bool {
    input.prefix(4).contains(0) || input.first ?? 0 >= 0x80
        || error.fault == .expectedValue && error.found.first == UInt8(ascii: "]")
        || error.fault == .expectedName && error.found.first == UInt8(ascii: "}")
}

/// Foundation refuses numbers that it cannot hold.
private func hasExtremeNumber(_ value: JSONLiteral) -> Bool {
    switch value {
    case .number(let text): text.count > 17 || Double(text)?.isNormal != true && text.lowercased().contains("e")
    case .array(let elements): elements.contains(where: hasExtremeNumber)
    case .object(let members): members.map(\.value).contains(where: hasExtremeNumber)
    case .null, .boolean, .string: false
    }
}

private func isSame(_ ours: JSONLiteral, _ theirs: Any) -> Bool {
    switch ours {
    case .null: return theirs is NSNull
    case .boolean(let truth): return theirs as? Bool == truth
    case .number(let text): return hasExtremeNumber(ours) || (theirs as? NSNumber)?.doubleValue == Double(text)
    case .string(let text): return (theirs as? String)?.utf8.elementsEqual(text.utf8) == true
    case .array(let elements):
        guard let others = theirs as? [Any] else { return false }
        return elements.count == others.count && zip(elements, others).allSatisfy(isSame)
    case .object(let members):
        guard let others = theirs as? [String: Any] else { return false }
        let last = Dictionary(members.map { ($0.name, $0.value) }) { $1 }
        return last.count == others.count
            && last.allSatisfy { name, value in others[name].map { isSame(value, $0) } == true }
    }
}
