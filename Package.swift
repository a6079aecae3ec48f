// swift-tools-version: 6.3
import PackageDescription

// A target's name must be unique among all the packages of a program that uses SyncClient, even where that target is
// not built. So `Sources/Model` is the module `SyncdModel`, and a program can have a `Model` of its own.
func moduleName(_ folder: String) -> String { folder.lowercased().hasPrefix("sync") ? folder : "Syncd" + folder }

func modules(_ folders: [String]) -> [Target.Dependency] { folders.map { .target(name: moduleName($0)) } }

func system(_ folder: String, from package: String) -> Target {
    .systemLibrary(name: moduleName(folder), path: "Sources/\(folder)", providers: [.apt([package])])
}

func library(_ folder: String, in parent: String = "Sources", uses: [String] = []) -> Target {
    .target(name: moduleName(folder), dependencies: modules(uses), path: "\(parent)/\(folder)")
}

func tests(_ name: String, uses: [String], exclude: [String] = []) -> Target {
    .testTarget(name: name, dependencies: modules(uses), exclude: exclude)
}

let package = Package(
    name: "syncd",
    products: [
        .executable(name: "syncd", targets: ["syncd"]),
        .library(name: "SyncClient", targets: ["SyncClient"]),
        .library(name: "SyncContainer", targets: ["SyncContainer"]),
    ],
    targets: [
        system("CBrotli", from: "libbrotli-dev"),
        system("CCSV", from: "libcsv-dev"),
        system("CCurl", from: "libcurl4-openssl-dev"),
        system("CExpat", from: "libexpat1-dev"),
        system("CMicroHTTPD", from: "libmicrohttpd-dev"),
        system("CSQLite", from: "libsqlite3-dev"),
        system("CXXHash", from: "libxxhash-dev"),
        system("CYAML", from: "libyaml-dev"),
        system("CZlib", from: "zlib1g-dev"),
        system("CZstd", from: "libzstd-dev"),

        library("CPage"),
        library("CPosix"),
        library("Bytes"),
        library("Posix", uses: ["Bytes", "CPosix"]),
        library("Hashing", uses: ["Bytes", "CXXHash"]),
        library("SQLite", uses: ["Bytes", "CPosix", "CSQLite"]),
        library("JSONStream", uses: ["Bytes"]),
        library("HTTPClient", uses: ["Bytes", "CCurl", "Posix"]),
        library("Model", uses: ["Bytes", "JSONStream", "Posix"]),
        library("LocalStore", uses: ["Bytes", "Hashing", "JSONStream", "Model", "Posix", "SQLite"]),
        library(
            "SyncEngine",
            uses: [
                "Bytes", "CBrotli", "CCSV", "CExpat", "CPosix", "CZlib", "CZstd", "Hashing", "HTTPClient", "JSONStream",
                "LocalStore", "Model", "Posix",
            ]),
        library(
            "Inference", uses: ["Bytes", "Configuration", "HTTPClient", "JSONStream", "Model", "Posix", "SyncEngine"]),
        library(
            "Configuration",
            uses: [
                "Bytes", "CYAML", "Hashing", "HTTPClient", "JSONStream", "LocalStore", "Model", "Posix", "SyncEngine",
            ]),
        library(
            "QueryServer",
            uses: [
                "Bytes", "CMicroHTTPD", "CPage", "Hashing", "JSONStream", "LocalStore", "Model", "Posix", "SQLite",
            ]),
        library(
            "Runtime",
            uses: [
                "Bytes", "Configuration", "JSONStream", "LocalStore", "Model", "Posix", "QueryServer", "SQLite",
                "SyncEngine",
            ]),
        library("SyncClient", uses: ["HTTPClient", "Posix"]),
        library(
            "SyncContainer",
            uses: ["Configuration", "HTTPClient", "Model", "Posix", "QueryServer", "Runtime", "SyncClient"]),
        .executableTarget(
            name: "syncd",
            dependencies: modules([
                "Bytes", "Configuration", "Hashing", "HTTPClient", "Inference", "JSONStream", "LocalStore", "Model",
                "Posix", "QueryServer", "Runtime", "SQLite", "SyncEngine",
            ]),
            // With the Swift runtime linked in, the binary starts faster and runs where there is no toolchain.
            linkerSettings: [.unsafeFlags(["-static-stdlib"], .when(configuration: .release))]),

        library("TestSupport", in: "Tests", uses: ["Posix"]),
        tests("BytesTests", uses: ["Bytes", "Posix", "TestSupport"]),
        tests("CommandTests", uses: ["HTTPClient", "JSONStream", "Posix", "SQLite", "syncd", "TestSupport"]),
        tests(
            "ConfigurationTests",
            uses: ["Configuration", "JSONStream", "LocalStore", "Model", "SyncEngine", "TestSupport"]),
        tests("FleetTests", uses: ["HTTPClient", "syncd", "TestSupport"]),
        tests("HTTPClientTests", uses: ["HTTPClient", "Posix", "TestSupport"]),
        tests(
            "InferenceTests",
            uses: [
                "Bytes", "Configuration", "Inference", "JSONStream", "LocalStore", "Model", "Posix", "SyncEngine",
                "TestSupport",
            ]),
        tests("JSONStreamTests", uses: ["Bytes", "JSONStream", "TestSupport"]),
        tests(
            "LocalStoreTests",
            uses: [
                "Bytes", "Configuration", "JSONStream", "LocalStore", "Model", "Posix", "SQLite", "SyncEngine",
                "TestSupport",
            ], exclude: ["Rules/Format1", "Rules/Format2"]),
        tests("ModelTests", uses: ["JSONStream", "Model", "TestSupport"]),
        tests(
            "QueryServerTests",
            uses: [
                "Bytes", "HTTPClient", "JSONStream", "LocalStore", "Model", "Posix", "QueryServer", "SQLite",
                "TestSupport",
            ]),
        tests("SchedulingTests", uses: ["LocalStore", "Model", "Posix", "SyncEngine"]),
        tests(
            "SyncClientTests", uses: ["SyncClient", "SyncContainer", "syncd", "TestSupport"],
            exclude: ["Models/awkward.yaml", "Models/films.yaml"]),
        tests(
            "SyncEngineTests",
            uses: [
                "Bytes", "Configuration", "CZlib", "HTTPClient", "JSONStream", "LocalStore", "Model", "Posix", "SQLite",
                "SyncEngine", "TestSupport",
            ]),
    ]
)

// `swift test --filter` still compiles every test. This names the only test targets to build, with commas between them.
if let wanted = Context.environment["SYNCD_TESTS"]?.split(separator: ",").map(String.init) {
    package.targets.removeAll { $0.isTest && !wanted.contains($0.name) }
}

// It links only with libFuzzer, so only scripts/fuzz asks for it.
if Context.environment["SYNCD_FUZZ"] != nil {
    // Optimizing these under the sanitizers takes longer than the fuzzing that it would speed up.
    let unoptimized = ["Configuration", "LocalStore", "QueryServer"].map(moduleName)
    for target in package.targets where unoptimized.contains(target.name) {
        target.swiftSettings = [.unsafeFlags(["-Onone"])]
    }
    package.targets.append(
        .executableTarget(
            name: "Fuzz",
            dependencies: modules([
                "Bytes", "Configuration", "Hashing", "HTTPClient", "JSONStream", "LocalStore", "Model", "Posix",
                "QueryServer", "SyncEngine",
            ]),
            path: "Tests/Fuzz", exclude: ["Seeds"],
            swiftSettings: [.unsafeFlags(["-parse-as-library"])]))
}
