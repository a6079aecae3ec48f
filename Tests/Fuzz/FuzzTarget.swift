import Foundation
import SyncdConfiguration

/// What `scripts/fuzz` can run. One program holds them all, and `$SYNCD_FUZZ` picks one.
enum FuzzTarget: String {
    case json, mapper, csv, xml, nan, path, timestamp, grammar, gate, link, configuration, placeholders
    case conditions, resume, tokens

    static let chosen = FuzzTarget(rawValue: ProcessInfo.processInfo.environment["SYNCD_FUZZ"] ?? "")

    func run(_ input: [UInt8]) throws {
        switch self {
        case .json: fuzzJSON(input)
        case .mapper: try fuzzMapper(input)
        case .csv, .xml, .nan: try fuzzFormat(rawValue, input)
        case .path: fuzzPath(input)
        case .timestamp: fuzzTimestamp(input)
        case .grammar: try fuzzGrammar(input)
        case .gate: fuzzGate(input)
        case .link: fuzzLink(input)
        // Its patterns would lead the fuzzer through the whole file system.
        case .configuration where input.firstRange(of: Array("include".utf8)) != nil: break
        case .configuration: fuzzConfiguration(input)
        case .placeholders: fuzzPlaceholders(input)
        case .conditions: fuzzConditions(input)
        case .resume: try fuzzResume(input)
        case .tokens: try fuzzTokens(input)
        }
    }
}

@_cdecl("LLVMFuzzerTestOneInput")
public func fuzzOneInput(_ start: UnsafePointer<UInt8>?, _ count: Int) -> Int32 {
    guard let target = FuzzTarget.chosen else { fatalError("SYNCD_FUZZ names no target") }
    do {
        try target.run(Array(UnsafeBufferPointer(start: start, count: count)))
    } catch {
        check(false, "\(error)")
    }
    return 0
}

@_silgen_name("__lsan_disable") private func stopNotingAllocations()
@_silgen_name("__lsan_enable") private func resumeNotingAllocations()

/// One that lives to the end. Swift keeps an enum's tag in its pointers, which LeakSanitizer then takes for lost.
func lastingConfiguration(_ text: String) -> Result<Configuration, any Error> {
    stopNotingAllocations()
    defer { resumeNotingAllocations() }
    return Result { try Configuration.parse(Array(text.utf8), path: "syncd.yaml") }
}

/// Unlike `precondition`, this shows its message in a release build.
func check(_ holds: Bool, _ message: @autoclosure () -> String) {
    if !holds { fatalError(message()) }
}
