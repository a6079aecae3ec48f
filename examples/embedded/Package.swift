// swift-tools-version: 6.3
import PackageDescription

// In a package of your own, write the URL of a clone of syncd, with a version or a branch.
let syncd: Package.Dependency =
    Context.environment["SYNCD_GIT_URL"].map { .package(url: $0, from: "0.1.0") }
    ?? .package(name: "syncd", path: "../..")

let package = Package(
    name: "embedded",
    dependencies: [syncd],
    targets: [.executableTarget(name: "embedded", dependencies: [.product(name: "SyncContainer", package: "syncd")])]
)
