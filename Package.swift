// swift-tools-version: 6.3
import PackageDescription

let package = Package(
    name: "syncd",
    products: [
        .executable(name: "syncd", targets: ["syncd"]),
        .library(name: "SyncClient", targets: ["SyncClient"]),
    ],
    targets: [
        .systemLibrary(name: "CCurl", providers: [.apt(["libcurl4-openssl-dev"])]),
        .systemLibrary(name: "CMicroHTTPD", providers: [.apt(["libmicrohttpd-dev"])]),
        .systemLibrary(name: "CSQLite", providers: [.apt(["libsqlite3-dev"])]),
        .systemLibrary(name: "CXXHash", providers: [.apt(["libxxhash-dev"])]),
        .systemLibrary(name: "CYAML", providers: [.apt(["libyaml-dev"])]),
        .systemLibrary(name: "CZlib", providers: [.apt(["zlib1g-dev"])]),
        .target(name: "CPosix"),

        .target(name: "Bytes"),

        .target(name: "Posix", dependencies: ["Bytes", "CPosix"]),

        .target(name: "Hashing", dependencies: ["Bytes", "CXXHash"]),

        .target(name: "SQLite", dependencies: ["Bytes", "CSQLite"]),

        .target(name: "JSONStream", dependencies: ["Bytes"]),
        .testTarget(name: "JSONStreamTests", dependencies: ["Bytes", "JSONStream", "TestSupport"]),

        .target(name: "HTTPClient", dependencies: ["Bytes", "CCurl", "Posix"]),
        .testTarget(name: "HTTPClientTests", dependencies: ["HTTPClient", "Posix", "TestSupport"]),

        .target(name: "Model", dependencies: ["Bytes", "JSONStream", "Posix"]),
        .testTarget(name: "ModelTests", dependencies: ["JSONStream", "Model", "TestSupport"]),

        .target(name: "LocalStore", dependencies: ["Bytes", "Hashing", "JSONStream", "Model", "Posix", "SQLite"]),

        .target(
            name: "SyncEngine",
            dependencies: ["Bytes", "CZlib", "Hashing", "HTTPClient", "JSONStream", "LocalStore", "Model", "Posix"]),
        .testTarget(
            name: "SyncEngineTests",
            dependencies: [
                "Bytes", "Configuration", "CZlib", "HTTPClient", "JSONStream", "LocalStore", "Model", "Posix",
                "SyncEngine", "TestSupport",
            ],
            exclude: ["Rules/Format1"]),

        .target(
            name: "Configuration",
            dependencies: [
                "Bytes", "CYAML", "Hashing", "HTTPClient", "JSONStream", "LocalStore", "Model", "Posix", "SyncEngine",
            ]),

        .target(
            name: "QueryServer",
            dependencies: ["Bytes", "CMicroHTTPD", "Hashing", "JSONStream", "LocalStore", "Model", "Posix", "SQLite"]),

        .testTarget(name: "QueryServerTests", dependencies: ["HTTPClient", "QueryServer", "TestSupport"]),

        .target(name: "SyncClient", dependencies: ["HTTPClient", "Posix"]),

        .executableTarget(
            name: "syncd",
            dependencies: [
                "Bytes", "Configuration", "Hashing", "HTTPClient", "JSONStream", "LocalStore", "Model", "Posix",
                "QueryServer", "SQLite", "SyncEngine",
            ],
            // With the Swift runtime linked in, the binary starts faster and runs where there is no toolchain.
            linkerSettings: [.unsafeFlags(["-static-stdlib"], .when(configuration: .release))]),

        .target(name: "TestSupport", dependencies: ["Posix"], path: "Tests/TestSupport"),

        .testTarget(
            name: "CommandTests", dependencies: ["HTTPClient", "JSONStream", "Posix", "SQLite", "syncd", "TestSupport"]),

        .testTarget(name: "SchedulingTests", dependencies: ["LocalStore", "Model", "Posix", "SyncEngine"]),

        .testTarget(
            name: "SyncClientTests", dependencies: ["SyncClient", "TestSupport", "syncd"],
            exclude: ["Models/awkward.yaml", "Models/films.yaml"]),

        .testTarget(name: "FleetTests", dependencies: ["HTTPClient", "TestSupport", "syncd"]),
        .testTarget(name: "LocalStoreTests", dependencies: ["LocalStore", "TestSupport"]),

        .testTarget(name: "BytesTests", dependencies: ["Bytes", "Posix", "TestSupport"]),

        .testTarget(
            name: "ConfigurationTests",
            dependencies: ["Configuration", "JSONStream", "LocalStore", "Model", "SyncEngine", "TestSupport"]),
    ]
)

// It links only with libFuzzer, so only scripts/fuzz asks for it.
if Context.environment["SYNCD_FUZZ"] != nil {
    // Optimizing these under the sanitizers takes longer than the fuzzing that it would speed up.
    for target in package.targets where ["Configuration", "LocalStore", "QueryServer"].contains(target.name) {
        target.swiftSettings = (target.swiftSettings ?? []) + [.unsafeFlags(["-Onone"])]
    }
    package.targets.append(
        .executableTarget(
            name: "Fuzz",
            dependencies: [
                "Bytes", "Configuration", "Hashing", "HTTPClient", "JSONStream", "LocalStore", "Model", "QueryServer",
                "SyncEngine",
            ],
            path: "Tests/Fuzz", exclude: ["Seeds", "leaks.supp"],
            swiftSettings: [.unsafeFlags(["-parse-as-library"])]))
}
