import Foundation

/// A file of the checkout.
func projectFile(_ path: String) -> URL {
    URL(fileURLWithPath: #filePath).resolvingSymlinksInPath().appendingPathComponent("../../../" + path).standardized
}

func projectText(_ path: String) throws -> String { try String(contentsOf: projectFile(path), encoding: .utf8) }
