// swift-tools-version: 6.2
import PackageDescription

// In a package of your own, write the URL of your clone of syncd and a version or a branch.
let syncd: Package.Dependency =
    Context.environment["SYNCD_GIT_URL"].map { .package(url: $0, branch: "main") }
    ?? .package(name: "syncd", path: "../..")

let client = Target.Dependency.product(name: "SyncClient", package: "syncd")

let package = Package(
    name: "films",
    dependencies: [syncd],
    targets: [
        .target(name: "FilmModels", dependencies: [client]),
        .executableTarget(name: "films", dependencies: ["FilmModels", client]),
    ]
)
